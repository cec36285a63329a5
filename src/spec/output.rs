//! Reads the `[output]` section: the format of the large tables, and how many settings they keep.
//! `report` and `job` follow it.

use serde::Serialize;

use super::document::TomlNode;
use super::fields::TomlSection;
use crate::error::Result;
use crate::limits;
use crate::named::named_enum;

named_enum! {
    /// The format of the results, the summary, the curves and the regrets.
    #[derive(Default)]
    pub enum TableFormat {
        #[default]
        Csv = "csv",
        Parquet = "parquet",
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct OutputSpec {
    pub format: TableFormat,
    /// The `keep` key as written. [`Spec::keep`](super::Spec::keep) says whether it drops anything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) keep: Option<u32>,
}

impl OutputSpec {
    pub(super) fn read(node: &TomlNode) -> Result<Self> {
        let mut section = TomlSection::new(node.clone(), &["format", "keep"])?;
        Ok(Self {
            format: section.read_or("format", TableFormat::default(), TomlNode::choice)?,
            keep: section
                .read_if_any("keep", |node| node.count("keep", 1..=limits::LEARNERS as u32))?,
        })
    }
}
