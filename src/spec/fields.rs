//! Reads typed values out of a `document`, with errors that point at the line. The reader of every
//! section uses this.

use std::ops::RangeInclusive;

use super::document::{SourceSpan, TomlEntry, TomlNode, TomlValue};
use crate::error::{Error, Result};
use crate::learner::ParameterKey;
use crate::named::{Named, advice};

/// A table whose entries are taken out as they are understood.
pub struct TomlSection {
    pub origin: SourceSpan,
    entries: Vec<TomlEntry>,
}

impl TomlSection {
    /// Refuses any key that is not `known`.
    pub fn new(node: TomlNode, known: &[&str]) -> Result<Self> {
        let TomlValue::Table(entries) = node.value else {
            return Err(node
                .origin
                .fault(format!("expected a table with the keys {}", known.join(", "))));
        };
        if let Some(entry) = entries.iter().find(|entry| !known.contains(&&*entry.key)) {
            return Err(entry.key_origin.fault(format!(
                "unknown key `{}`; {}",
                entry.key,
                advice(&entry.key, known)
            )));
        }
        Ok(Self { origin: node.origin, entries })
    }

    pub fn has(&self, key: &str) -> bool {
        self.entries.iter().any(|entry| entry.key == key)
    }

    pub fn take(&mut self, key: &str) -> Option<TomlNode> {
        let position = self.entries.iter().position(|entry| entry.key == key)?;
        Some(self.entries.remove(position).node)
    }

    /// Takes a key if it `is_used`. Otherwise it stays, for [`Self::finish`] to refuse.
    pub fn take_if(&mut self, key: &str, is_used: bool) -> Option<TomlNode> {
        is_used.then(|| self.take(key)).flatten()
    }

    pub fn require(&mut self, key: &str, meaning: &str) -> Result<TomlNode> {
        self.take(key).ok_or_else(|| self.origin.fault(format!("`{key}` is missing: {meaning}")))
    }

    /// Reads a key that has a default.
    pub fn read_or<T>(
        &mut self,
        key: &str,
        default: T,
        read: impl FnOnce(&TomlNode) -> Result<T>,
    ) -> Result<T> {
        self.take(key).map_or(Ok(default), |node| read(&node))
    }

    pub fn read_if_any<T>(
        &mut self,
        key: &str,
        read: impl FnOnce(&TomlNode) -> Result<T>,
    ) -> Result<Option<T>> {
        self.take(key).as_ref().map(read).transpose()
    }

    /// The entries not yet taken, in the order in which they were written.
    pub fn rest(self) -> Vec<TomlEntry> {
        self.entries
    }

    /// Refuses any entry not yet taken, as having no effect in this `situation`.
    pub fn finish(self, situation: &str) -> Result<()> {
        self.entries.first().map_or(Ok(()), |entry| Err(entry.unused(situation)))
    }
}

impl TomlEntry {
    pub fn unused(&self, situation: &str) -> Error {
        self.key_origin.fault(format!("`{}` is not used {situation}", self.key))
    }
}

impl TomlNode {
    pub fn text(&self) -> Result<&str> {
        match &self.value {
            TomlValue::Text(text) => Ok(text),
            _ => Err(self.origin.fault("expected a string, in quotes")),
        }
    }

    /// Text for people to read, which must fit on a line of a table or a legend.
    pub fn label(&self) -> Result<String> {
        let text = self.text()?;
        let is_one_line = !text.is_empty() && !text.contains(char::is_control);
        is_one_line
            .then(|| text.into())
            .ok_or_else(|| self.origin.fault("expected one line of text"))
    }

    pub fn number(&self, name: &str, domain: RangeInclusive<f64>) -> Result<f64> {
        let (least, greatest) = (domain.start(), domain.end());
        match self.value {
            TomlValue::Number(number) if domain.contains(&number) => Ok(number),
            _ if *least > 0.0 => Err(self.origin.fault(format!(
                "{name} must be a positive number, from {least:e} to {greatest:e}"
            ))),
            _ if *least == 0.0 => {
                Err(self.origin.fault(format!("{name} must be a number from 0 to {greatest:e}")))
            }
            _ => Err(self.origin.fault(format!("{name} must be a number within ±{greatest:e}"))),
        }
    }

    /// A whole number, which may be written as a float: `1e6`.
    pub fn count(&self, name: &str, domain: RangeInclusive<u32>) -> Result<u32> {
        let (least, greatest) = (domain.start(), domain.end());
        match self.value {
            TomlValue::Number(number)
                if f64::from(number as u32) == number && domain.contains(&(number as u32)) =>
            {
                Ok(number as u32)
            }
            _ => Err(self
                .origin
                .fault(format!("{name} must be a whole number from {least} to {greatest}"))),
        }
    }

    /// A whole number of rounds, or below 1 a share of them all.
    pub fn rounds(&self, name: &str, domain: RangeInclusive<f64>) -> Result<f64> {
        let number = self.number(name, domain)?;
        let fault = || self.origin.fault(format!("from 1 on, {name} must be a whole number"));
        (number < 1.0 || number.fract() == 0.0).then_some(number).ok_or_else(fault)
    }

    pub fn flag(&self) -> Result<bool> {
        match self.value {
            TomlValue::Flag(flag) => Ok(flag),
            _ => Err(self.origin.fault("expected true or false, without quotes")),
        }
    }

    pub fn choice<T: Named>(&self) -> Result<T> {
        self.choice_among(T::ALL)
    }

    pub fn choice_among<T: Named>(&self, allowed: &[T]) -> Result<T> {
        let names: Vec<&str> = allowed.iter().map(|choice| choice.name()).collect();
        self.word_among(&names).map(|name| T::from_name(name).expect("the name is a choice's"))
    }

    pub fn word_among(&self, names: &[&'static str]) -> Result<&'static str> {
        let text = self.text()?;
        names.iter().copied().find(|&name| name == text).ok_or_else(|| {
            self.origin.fault(format!("{text:?} is not a choice here; {}", advice(text, names)))
        })
    }

    /// The entries of a table. `advice` is the error for anything else.
    pub fn entries(&self, advice: &str) -> Result<&[TomlEntry]> {
        match &self.value {
            TomlValue::Table(entries) => Ok(entries),
            _ => Err(self.origin.fault(advice)),
        }
    }

    pub fn entry(&self, key: &str) -> Option<&TomlEntry> {
        let TomlValue::Table(entries) = &self.value else { return None };
        entries.iter().find(|entry| entry.key == key)
    }

    pub fn key_among(&self, keys: &[ParameterKey]) -> Result<ParameterKey> {
        let name = self.word_among(&keys.iter().map(|key| key.name()).collect::<Vec<_>>())?;
        Ok(*keys.iter().find(|key| key.name() == name).expect("the name is a key's"))
    }

    /// The tables of an array written as `[[name]]`.
    pub fn blocks(self, name: &str) -> Result<Vec<Self>> {
        match self.value {
            TomlValue::List(nodes) if !nodes.is_empty() => Ok(nodes),
            _ => {
                Err(self.origin.fault(format!("write each block as [[{name}]], with two brackets")))
            }
        }
    }

    /// Reads one value or a list of them. A list must not be empty.
    pub fn one_or_more<T>(&self, read: impl FnMut(&Self) -> Result<T>) -> Result<Vec<T>> {
        match &self.value {
            TomlValue::List(items) if items.is_empty() => {
                Err(self.origin.fault("the list is empty"))
            }
            TomlValue::List(items) => items.iter().map(read).collect(),
            _ => std::iter::once(self).map(read).collect(),
        }
    }

    /// Reads as [`Self::one_or_more`] does, but refuses a repeat, which would only count twice.
    pub fn distinct<T: Copy + Eq + std::hash::Hash>(
        &self,
        read: impl Fn(&Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut seen = std::collections::HashSet::new();
        self.one_or_more(|node| {
            let value = read(node)?;
            if seen.insert(value) {
                Ok(value)
            } else {
                Err(node.origin.fault("the value is repeated"))
            }
        })
    }
}
