//! Implements `regretta rules`, which lists the rules that ship or prints one to copy and change.
//! `cli::main` calls it.

use clap::Args;

use super::console;
use crate::error::{Error, Result};
use crate::named::advice;
use crate::report::terminal;
use crate::rule::catalogue::{self, ShippedRule};

#[derive(Args)]
pub struct Arguments {
    /// The rule to print, as a section of a spec [default: list them all]
    name: Option<String>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Some(name) = &arguments.name else {
        let row = |shipped: &ShippedRule| {
            [shipped.name, shipped.rule().definition.about.as_deref().unwrap_or_default()]
        };
        let table = |is_classic, heading| {
            let rules = catalogue::ALL.iter().filter(|it| it.is_classic == is_classic);
            terminal::table([heading, ""], rules.map(row))
        };
        console::print(format_args!(
            "{}\n\n{}\n\nTo copy and change one: regretta rules adam > my-rules.toml",
            table(false, "Catalogue"),
            table(true, "Classic updates")
        ));
        return Ok(());
    };
    let shipped = ShippedRule::named(name).ok_or_else(|| {
        let names: Vec<_> = catalogue::ALL.iter().map(|it| it.name).collect();
        Error::Input(format!("no rule is named {name:?}; {}", advice(name, &names)))
    })?;
    console::print(shipped.text.trim_end());
    Ok(())
}
