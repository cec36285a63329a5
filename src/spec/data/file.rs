//! The keys of `[data]` that describe a file.

use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};

use crate::data::csv_file::{Decimal, Values};
use crate::error::Result;
use crate::spec::Task;
use crate::spec::document::Node;
use crate::spec::fields::Section;

#[derive(Clone, Debug, Serialize)]
pub struct DataFile {
    #[serde(serialize_with = "as_text")]
    pub path: PathBuf,
    /// Rows to hold out, in the same format.
    #[serde(serialize_with = "as_text_if_any", skip_serializing_if = "Option::is_none")]
    pub test: Option<PathBuf>,
    #[serde(flatten)]
    pub format: Format,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "format", rename_all = "lowercase")]
pub enum Format {
    Csv {
        target: String,
        values: Values,
        #[serde(skip_serializing_if = "Option::is_none")]
        decimal: Option<Decimal>,
    },
    Libsvm,
}

impl DataFile {
    pub(super) fn read(section: &mut Section, task: Task, folder: &Path) -> Result<Self> {
        let path = folder.join(section.require("path", "the file to read")?.text()?);
        if task == Task::Tracking {
            section.read_or("format", "csv", |node| match node.text()? {
                "libsvm" => Err(node
                    .origin
                    .fault("a LIBSVM file is for task = \"classification\" or \"regression\"")),
                _ => node.word_among(&["csv"]),
            })?;
            return Ok(Self { path, test: None, format: read_csv(section, task)? });
        }
        let test = section.read_or("test", None, |node| Ok(Some(folder.join(node.text()?))))?;
        let format =
            match section.read_or("format", "csv", |node| node.word_among(&["csv", "libsvm"]))? {
                "libsvm" => Format::Libsvm,
                _ => read_csv(section, task)?,
            };
        Ok(Self { path, test, format })
    }
}

fn read_csv(section: &mut Section, task: Task) -> Result<Format> {
    let meaning = "the name of the column to predict, unless format = \"libsvm\"";
    let target = section.require("target", meaning)?.text()?.into();
    let values = match task {
        Task::Regression => section.read_or("values", Values::Features, Node::choice)?,
        Task::Classification => section
            .read_or("values", Values::Features, |node| node.choice_among(&[Values::Features]))?,
        Task::Tracking => {
            let node = section
                .require("values", "say whether the file holds \"prices\" or \"returns\"")?;
            Some(node.choice()?).filter(|&values| values != Values::Features).ok_or_else(|| {
                node.origin.fault("tracking and a fitted market need prices or returns; features are for task = \"regression\"")
            })?
        }
    };
    let decimal = section.read_or("decimal", None, |node| node.choice().map(Some))?;
    Ok(Format::Csv { target, values, decimal })
}

/// A path need not be Unicode, and JSON must be.
fn as_text<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

fn as_text_if_any<S: Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    path.as_deref().map(Path::to_string_lossy).serialize(serializer)
}
