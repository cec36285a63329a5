//! Reads the keys of `[data]` that describe a file. `loading` opens the file later.

use std::path::{Path, PathBuf};

use jiff::civil::Date;
use serde::{Serialize, Serializer};

use crate::data::ValueKind;
use crate::data::csv_file::{CsvOptions, GapPolicy};
use crate::error::Result;
use crate::spec::Task;
use crate::spec::axis::one_or_more_json;
use crate::spec::document::{TomlNode, TomlValue};
use crate::spec::fields::TomlSection;

#[derive(Clone, Debug, Serialize)]
pub struct DataFile {
    /// The files or folders to read; at least one.
    #[serde(rename = "path", serialize_with = "as_texts")]
    pub paths: Vec<PathBuf>,
    /// The file that holds the target, if it has one of its own.
    #[serde(serialize_with = "as_text", skip_serializing_if = "Option::is_none")]
    pub target_path: Option<PathBuf>,
    /// A file of rows to hold out, in the same format.
    #[serde(serialize_with = "as_text", skip_serializing_if = "Option::is_none")]
    pub test: Option<PathBuf>,
    #[serde(flatten)]
    pub format: FileFormat,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "format", rename_all = "lowercase")]
pub enum FileFormat {
    Csv(Box<CsvOptions>),
    Libsvm,
}

impl DataFile {
    pub fn has_universe(&self) -> bool {
        matches!(&self.format, FileFormat::Csv(options) if options.has_universe())
    }

    pub(super) fn read(section: &mut TomlSection, task: Task, folder: &Path) -> Result<Self> {
        let resolve = |node: &TomlNode| Ok(folder.join(node.text()?));
        let written = section.require("path", "the file to read")?;
        let is_libsvm = section.read_or("format", false, |node| {
            match node.word_among(&["csv", "libsvm"])? {
                "libsvm" if task.holds_assets() => Err(node
                    .origin
                    .fault("a LIBSVM file is for task = \"classification\" or \"regression\"")),
                format => Ok(format == "libsvm"),
            }
        })?;
        let mut optional =
            |key, is_used: bool| section.take_if(key, is_used).as_ref().map(resolve).transpose();
        let (test, target_path) = (
            optional("test", !task.holds_assets())?,
            optional("target_path", !is_libsvm && task != Task::Portfolio)?,
        );
        let (paths, format) = match is_libsvm {
            true => (vec![resolve(&written)?], FileFormat::Libsvm),
            false => (
                written.one_or_more(resolve)?,
                FileFormat::Csv(read_options(section, task)?.into()),
            ),
        };
        Ok(Self { paths, target_path, test, format })
    }
}

fn read_options(section: &mut TomlSection, task: Task) -> Result<CsvOptions> {
    let meaning = "the name of the column to predict, unless format = \"libsvm\"";
    let target = match task {
        Task::Portfolio => section.read_or("target", None, |node| {
            Err(node
                .origin
                .fault("a portfolio has no target; to leave an index out, name it in `exclude`"))
        })?,
        _ => Some(section.require("target", meaning)?.text()?.into()),
    };
    let values = read_values(section, task)?;
    let name = |node: &TomlNode| node.text().map(String::from);
    let code = |node: &TomlNode| {
        if let TomlValue::Number(code) = node.value { Ok(code.to_string()) } else { name(node) }
    };
    let date = |node: &TomlNode| {
        node.text()
            .ok()
            .and_then(|text| text.parse::<Date>().ok())
            .ok_or_else(|| node.origin.fault("expected a date like 2024-01-31"))
    };
    let remedy = |node: &TomlNode| match node.choice()? {
        GapPolicy::Hold if values == ValueKind::Features => {
            Err(node.origin.fault("only a price can be held"))
        }
        GapPolicy::Universe if !task.holds_assets() => {
            Err(node.origin.fault("a universe is for task = \"tracking\" or \"portfolio\""))
        }
        remedy => Ok(remedy),
    };
    let remedies = |node: &TomlNode| {
        let all = node.distinct(remedy)?;
        let has = |remedy| all.contains(&remedy);
        match has(GapPolicy::Universe) && (has(GapPolicy::Hold) || has(GapPolicy::DropAsset)) {
            true => Err(node.origin.fault("\"universe\" deals with all gaps of the assets; beside it, only \"drop-round\" has a use, for the index's")),
            false => Ok(all),
        }
    };
    Ok(CsvOptions {
        target,
        values,
        booleans: section.read_or("booleans", false, TomlNode::flag)?,
        header: section.read_if_any("header", TomlNode::flag)?,
        decimal: section.read_if_any("decimal", TomlNode::choice)?,
        dates: section.read_if_any("dates", TomlNode::choice)?,
        field: section.read_if_any("field", name)?,
        columns: section.read_or("columns", Vec::new(), |node| node.one_or_more(name))?,
        exclude: section.read_or("exclude", Vec::new(), |node| node.one_or_more(name))?,
        from: section.read_if_any("from", date)?,
        to: section.read_if_any("to", date)?,
        missing_codes: section
            .read_or("missing_codes", Vec::new(), |node| node.one_or_more(code))?,
        missing: section.read_or("missing", Vec::new(), |node| match node.text() {
            Ok("error") => Ok(Vec::new()),
            _ => remedies(node),
        })?,
    })
}

fn read_values(section: &mut TomlSection, task: Task) -> Result<ValueKind> {
    match task {
        Task::Regression => section.read_or("values", ValueKind::Features, TomlNode::choice),
        Task::Classification => section.read_or("values", ValueKind::Features, |node| {
            node.choice_among(&[ValueKind::Features])
        }),
        Task::Tracking | Task::Portfolio => {
            let node = section
                .require("values", "say whether the file holds \"prices\" or \"returns\"")?;
            Some(node.choice()?).filter(|&values| values != ValueKind::Features).ok_or_else(|| {
                node.origin.fault("tracking, a portfolio and a fitted market need prices or returns; features are for task = \"regression\"")
            })
        }
    }
}

/// Writes paths as lossy text, because a path need not be Unicode and JSON must be.
fn as_texts<S: Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
    let texts: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
    one_or_more_json(&texts).serialize(serializer)
}

fn as_text<S: Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    as_texts(path.as_slice(), serializer)
}
