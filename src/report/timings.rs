//! The results of `regretta bench`, as a table and as CSV.

use std::io::Write;

use serde::Serialize;

use super::terminal;
use crate::engine::EngineKind;

/// One row of the table. `sweep` says what was timed.
#[derive(Serialize)]
pub struct Row {
    pub sweep: String,
    pub features: usize,
    pub learners: u64,
    pub rounds: u32,
    pub engine: EngineKind,
    pub device: String,
    pub software: bool,
    pub lanes: u32,
    pub runs: u32,
    pub kernel_seconds: Option<f64>,
    pub seconds: f64,
    pub steps_per_second: f64,
}

pub fn table(rows: &[Row]) -> String {
    let milliseconds = |seconds: f64| format!("{:.2}", seconds * 1e3);
    let cells = |row: &Row| {
        [
            row.sweep.clone(),
            row.features.to_string(),
            row.learners.to_string(),
            format!("{}{}", row.engine, if row.software { " (software)" } else { "" }),
            row.lanes.to_string(),
            row.kernel_seconds.map(milliseconds).unwrap_or_default(),
            milliseconds(row.seconds),
            format!("{:.2e}", row.steps_per_second),
        ]
    };
    let header =
        ["sweep", "N", "learners", "engine", "lanes", "kernel ms", "end-to-end ms", "steps/s"];
    terminal::table(header, rows.iter().map(cells))
}

pub fn write_csv(rows: &[Row], file: impl Write) -> csv::Result<()> {
    let mut writer = csv::Writer::from_writer(file);
    rows.iter().try_for_each(|row| writer.serialize(row))?;
    Ok(writer.flush()?)
}
