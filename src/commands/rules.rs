//! Gives callers of the library the rules that `regretta rules` lists.

use crate::rule::catalogue;

/// The name of each rule that ships with the program, and its text as a `[rule.NAME]` section.
///
/// ```
/// let (_, text) = regretta::shipped_rules().find(|&(name, _)| name == "adam").unwrap();
/// assert!(text.contains("[rule.adam]"));
/// ```
pub fn shipped_rules() -> impl Iterator<Item = (&'static str, &'static str)> {
    catalogue::ALL.iter().map(|shipped| (shipped.name, shipped.text))
}
