//! Implements `regretta devices`, which lists the GPU adapters. `cli::main` calls it.

use super::console;
use crate::engine::gpu::Adapters;
use crate::error::Result;
use crate::report::terminal;

pub fn run() -> Result<()> {
    let adapters = Adapters::find();
    let rows = adapters.list()?.into_iter().enumerate().map(|(number, adapter)| {
        let subgroups = match adapter.subgroups {
            Some((least, greatest)) if least == greatest => least.to_string(),
            Some((least, greatest)) => format!("{least} to {greatest}"),
            None => "none".into(),
        };
        let binding = format!("{} MiB", adapter.binding_bytes >> 20);
        [number.to_string(), adapter.name, adapter.kind.into(), subgroups, binding]
    });
    console::print(terminal::table(
        ["device", "name", "kind", "subgroup size", "largest binding"],
        rows,
    ));
    console::warn(&adapters.warnings());
    Ok(())
}
