//! Writes a resolved spec back as TOML. `job` saves that beside a run's results, and `Spec` and
//! `report::stored` parse it again.

use std::fmt::Write;

use toml::{Table, Value};

/// Writes TOML with every key in its place. The `toml` crate would move a block's ranges after its
/// lists, and the order of the axes is the order of the settings.
pub fn to_toml(resolved: &Table) -> String {
    let (mut top, mut sections) = (String::new(), String::new());
    let mut add_section = |header: String, entries: &Value| {
        let entries = entries.as_table().into_iter().flatten();
        sections += &entries.fold(format!("\n{header}\n"), |mut text, (key, value)| {
            writeln!(text, "{} = {value}", quoted(key)).expect("a String accepts any text");
            text
        });
    };
    for (key, value) in resolved {
        match value {
            Value::Table(rules) if key == "rule" => rules
                .iter()
                .for_each(|(name, rule)| add_section(format!("[rule.{}]", quoted(name)), rule)),
            Value::Table(_) => add_section(format!("[{key}]"), value),
            Value::Array(blocks) if key != "include" => {
                blocks.iter().for_each(|block| add_section(format!("[[{key}]]"), block))
            }
            _ => top += &format!("{key} = {value}\n"),
        }
    }
    top + &sections
}

fn quoted(key: &str) -> String {
    let is_bare = key.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it));
    if is_bare && !key.is_empty() { key.into() } else { format!("{key:?}") }
}
