//! Parses a spec into a tree of TOML values that remember where they were written, so that errors
//! can show the line. `Spec` applies `--set` overrides to the tree before it reads the sections.

use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::{Error, Result};
use crate::limits;

/// A stretch of a spec file or of a `--set`.
#[derive(Clone, Debug)]
pub struct SourceSpan {
    name: Arc<str>,
    text: Arc<str>,
    span: Range<usize>,
}

impl SourceSpan {
    fn whole(name: &str, text: &str) -> Self {
        Self { name: name.into(), text: text.into(), span: 0..0 }
    }

    fn at(&self, span: Range<usize>) -> Self {
        Self { span, ..self.clone() }
    }

    /// The stretch that holds some bytes of the string that this one spells. Quotes and escapes make
    /// the two differ, so TOML's own parser is asked how much each start of the string decodes to.
    pub fn within_text(&self, bytes: Range<usize>) -> Self {
        let written = self.text[self.span.clone()].trim();
        let quotes = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|it| written.starts_with(it));
        let Some(quotes) = quotes.filter(|_| written.len() <= 2 * limits::RULE_BYTES) else {
            return self.clone();
        };
        let decoded_length = |end: usize| {
            let closed = format!("{}{quotes}", written.get(..end)?);
            Some(DeValue::parse(&closed).ok()?.get_ref().as_str()?.len())
        };
        let ends: Vec<usize> = (quotes.len()..=written.len() - quotes.len()).collect();
        // The last end up to which the string decodes to at most `length` bytes.
        let place = |length: usize| {
            let fits = |&end: &usize| {
                (end..written.len()).find_map(decoded_length).is_some_and(|it| it <= length)
            };
            ends[ends.partition_point(fits).max(1) - 1]
        };
        let start = self.span.end - self.text[self.span.clone()].trim_start().len();
        self.at(start + place(bytes.start)..start + place(bytes.end))
    }

    /// An error that shows and underlines this stretch.
    pub fn fault(&self, cause: impl AsRef<str>) -> Error {
        let underline = AnnotationKind::Primary.span(self.span.clone());
        let snippet = Snippet::source(&*self.text).path(&*self.name).annotation(underline);
        let report = Level::ERROR.no_name().primary_title(cause.as_ref()).element(snippet);
        Error::Input(Renderer::plain().render(&[report]))
    }
}

/// A TOML value and the place where it was written.
#[derive(Clone, Debug)]
pub struct TomlNode {
    pub value: TomlValue,
    pub origin: SourceSpan,
}

#[derive(Clone, Debug)]
pub enum TomlValue {
    Text(String),
    Number(f64),
    Flag(bool),
    List(Vec<TomlNode>),
    Table(Vec<TomlEntry>),
}

/// One key of a table, with its value.
#[derive(Clone, Debug)]
pub struct TomlEntry {
    pub key: String,
    pub key_origin: SourceSpan,
    pub node: TomlNode,
}

impl TomlNode {
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let origin = SourceSpan::whole(name, text);
        let table = DeTable::parse(text)
            .map_err(|cause| origin.at(cause.span().unwrap_or_default()).fault(cause.message()))?;
        Self::new(Spanned::new(0..0, DeValue::Table(table.into_inner())), &origin)
    }

    fn new(value: Spanned<DeValue>, document: &SourceSpan) -> Result<Self> {
        let origin = document.at(value.span());
        let number =
            |parsed: Option<f64>| parsed.ok_or_else(|| origin.fault("the number is too large"));
        let value = match value.into_inner() {
            DeValue::String(text) => TomlValue::Text(text.into()),
            DeValue::Datetime(date) => TomlValue::Text(date.to_string()),
            DeValue::Boolean(flag) => TomlValue::Flag(flag),
            DeValue::Float(float) => TomlValue::Number(number(float.as_str().parse().ok())?),
            DeValue::Integer(integer) => {
                let parsed = i64::from_str_radix(integer.as_str(), integer.radix());
                TomlValue::Number(number(parsed.ok().map(|integer| integer as f64))?)
            }
            DeValue::Array(items) => TomlValue::List(
                items.into_iter().map(|item| Self::new(item, document)).collect::<Result<_>>()?,
            ),
            DeValue::Table(table) => {
                let entry = |(key, value): (Spanned<toml::de::DeString>, _)| {
                    let key_origin = document.at(key.span());
                    Ok(TomlEntry {
                        key: key.into_inner().into(),
                        key_origin,
                        node: Self::new(value, document)?,
                    })
                };
                TomlValue::Table(table.into_iter().map(entry).collect::<Result<_>>()?)
            }
        };
        Ok(Self { value, origin })
    }

    pub fn to_json(&self) -> serde_json::Value {
        match &self.value {
            TomlValue::Text(text) => text.as_str().into(),
            &TomlValue::Number(whole) if f64::from(whole as u32) == whole => (whole as u32).into(),
            &TomlValue::Number(number) => number.into(),
            &TomlValue::Flag(flag) => flag.into(),
            TomlValue::List(items) => items.iter().map(Self::to_json).collect(),
            TomlValue::Table(entries) => {
                entries.iter().map(|entry| (&entry.key, entry.node.to_json())).collect()
            }
        }
    }

    /// Applies `path.to.key=value`. The value is TOML, or failing that a number such as `.5`, or
    /// a bare string.
    pub fn set(&mut self, assignment: &str) -> Result<()> {
        let whole = SourceSpan::whole("--set", assignment);
        let Some((path, text)) = assignment.split_once('=') else {
            return Err(whole
                .at(0..assignment.len())
                .fault("expected KEY=VALUE, as in data.rounds=1000"));
        };
        let key_origin = whole.at(0..path.len());
        let origin = whole.at(path.len() + 1..assignment.len());
        let text = text.trim();
        let mut replacement = match DeValue::parse(text) {
            Ok(value) => Self::new(value, &SourceSpan::whole("--set", text))?,
            Err(cause) if text.starts_with(['[', '{', '"']) => {
                return Err(origin.fault(cause.message()));
            }
            Err(_) => {
                let value = text.parse().map_or(TomlValue::Text(text.into()), TomlValue::Number);
                Self { value, origin: origin.clone() }
            }
        };
        replacement.origin = origin;
        let mut node = self;
        for key in path.trim().split('.') {
            node = node.child(key, &key_origin)?;
        }
        *node = replacement;
        Ok(())
    }

    /// The entry or item called `key`. A table gains the entry if it lacks it.
    fn child(&mut self, key: &str, origin: &SourceSpan) -> Result<&mut Self> {
        match &mut self.value {
            TomlValue::Table(entries) => {
                let position =
                    entries.iter().position(|entry| entry.key == key).unwrap_or_else(|| {
                        let node =
                            Self { value: TomlValue::Table(Vec::new()), origin: origin.clone() };
                        entries.push(TomlEntry {
                            key: key.into(),
                            key_origin: origin.clone(),
                            node,
                        });
                        entries.len() - 1
                    });
                Ok(&mut entries[position].node)
            }
            TomlValue::List(items) => {
                let count = items.len();
                key.parse().ok().and_then(|position: usize| items.get_mut(position)).ok_or_else(|| {
                    origin.fault(format!(
                        "`{key}` is not a position in a list of {count}; count from 0, as in learner.0.lambda"
                    ))
                })
            }
            _ => {
                Err(origin
                    .fault(format!("`{key}` is looked up in a single value, which has no keys")))
            }
        }
    }
}
