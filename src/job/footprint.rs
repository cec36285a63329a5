//! This module estimates how much a run will write or hold, so that `Job` and `merge` can warn of
//! a large run, or refuse one that cannot fit, before it starts.

use std::path::Path;

use crate::error::{Error, Result};
use crate::limits;
use crate::report::TableBuilder;
use crate::spec::{Spec, TableFormat};
use crate::sweep::{RecordCodec, Sweep};

/// A run that will write more than this gets a warning.
const NOTABLE_BYTES: f64 = 1e9;

/// The estimated bytes of a run's tables and of its checkpoint.
pub struct DiskFootprint<'a> {
    sweep: &'a Sweep,
    tables: f64,
    journal: f64,
}

impl<'a> DiskFootprint<'a> {
    /// The footprint of a run that writes the tables of `columns`, if any, and adds `journaled`
    /// learners to its checkpoint. Fails if `keep` would hold too much in memory.
    pub fn new(sweep: &'a Sweep, columns: Option<&TableBuilder>, journaled: u64) -> Result<Self> {
        let (spec, record) = (&sweep.spec, RecordCodec::new(sweep).size() as f64);
        let (kept, settings) = (spec.keep(), settings_with_rows(spec));
        let held = settings * f64::from(spec.seeds().len()) * record;
        if kept.is_some() && held > limits::KEPT_BYTES as f64 {
            return Err(Error::Input(format!(
                "output.keep would hold {} of results in memory, past the limit of {}; keep fewer \
                 settings, or all of them",
                size(held),
                size(limits::KEPT_BYTES as f64)
            )));
        }
        let journal = journaled as f64 * record;
        Ok(Self {
            sweep,
            tables: columns.map_or(0.0, |columns| settings * columns.bytes_for_each_setting()),
            journal: if kept.is_some() { journal.min(held) } else { journal },
        })
    }

    /// Refuses a run that the disk of `out` cannot hold, and returns a warning for a large one.
    pub fn check(&self, out: &Path) -> Result<Option<String>> {
        let out = std::path::absolute(out).map_err(|cause| Error::unreadable(out, cause))?;
        // The folder may not exist yet. A file system that cannot tell is no reason to refuse.
        let free = out.ancestors().find_map(|folder| fs4::available_space(folder).ok());
        self.check_against(free.map_or(f64::INFINITY, |bytes| bytes as f64))
    }

    fn check_against(&self, free: f64) -> Result<Option<String>> {
        let total = self.tables + self.journal;
        let spec = &self.sweep.spec;
        let remedy = match (spec.keep(), spec.output.format) {
            (Some(_), _) => "a smaller keep under [output] writes less",
            (None, TableFormat::Parquet) => {
                "under [output], keep = 1000 writes only the leading settings"
            }
            (None, TableFormat::Csv) => {
                "under [output], keep = 1000 writes only the leading settings, and format = \
                 \"parquet\" writes all of them in less space and time"
            }
        };
        let amount = match (self.tables > 0.0, self.journal > 0.0) {
            (true, true) => {
                format!("{}, of which {} is its checkpoint", size(total), size(self.journal))
            }
            _ => size(total),
        };
        if total > free {
            return Err(Error::Input(format!(
                "this run would write about {amount}, and the disk has {} free; {remedy}",
                size(free)
            )));
        }
        Ok((total > NOTABLE_BYTES).then(|| format!("this run will write about {amount}; {remedy}")))
    }
}

/// Refuses a run whose tables would not fit in memory, where the system says how much is free.
pub fn check_memory(columns: &TableBuilder) -> Result<()> {
    check_memory_against(columns, available_memory().unwrap_or(f64::INFINITY))
}

fn check_memory_against(columns: &TableBuilder, free: f64) -> Result<()> {
    let cells = settings_with_rows(&columns.sweep.spec) * columns.cells_for_each_setting();
    let needed = cells * size_of::<f64>() as f64;
    if needed > free {
        return Err(Error::Input(format!(
            "this run's tables would take about {} of memory, and {} is free; under [output], \
             keep = 1000 returns only the leading settings",
            size(needed),
            size(free)
        )));
    }
    Ok(())
}

/// The bytes of memory that Linux can give out, with its swap space.
fn available_memory() -> Option<f64> {
    let text = std::fs::read_to_string("/proc/meminfo").ok()?;
    let kibibytes = |key| text.split_once(key)?.1.split_whitespace().next()?.parse::<f64>().ok();
    Some(1024.0 * (kibibytes("MemAvailable:")? + kibibytes("SwapFree:")?))
}

/// The most settings that can have rows in the tables.
fn settings_with_rows(spec: &Spec) -> f64 {
    let kept = spec.keep().map(|keep| (keep * spec.leading_metrics().len()) as u64);
    kept.unwrap_or(u64::MAX).min(spec.settings.raced()) as f64
}

fn size(bytes: f64) -> String {
    indicatif::DecimalBytes(bytes as u64).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::EngineKind;
    use crate::testing::sweep;

    fn large_sweep(output: &str) -> Sweep {
        sweep(&format!(
            "data = {{ assets = 2, rounds = 1 }}
             learner = [{{ algorithm = 'pas', lambda = {{ log = [1e-3, 1], count = 100_000_000 }} }}]
             output = {{ {output} }}"
        ))
    }

    fn check_against(output: &str, free: f64) -> Result<Option<String>> {
        let sweep = large_sweep(output);
        let columns = TableBuilder::new(&sweep, EngineKind::Cpu);
        DiskFootprint::new(&sweep, Some(&columns), sweep.spec.learners())?.check_against(free)
    }

    #[test]
    fn a_large_run_names_the_keys_and_one_that_cannot_fit_is_refused() {
        let warning = check_against("", 1e12).unwrap().unwrap();
        assert!(warning.contains("4.80 GB is its checkpoint"), "{warning}");
        assert!(warning.contains("keep = 1000") && warning.contains("parquet"), "{warning}");
        let refusal = check_against("format = 'parquet'", 2e9).unwrap_err().to_string();
        assert!(refusal.contains("2.00 GB free") && !refusal.contains("parquet"), "{refusal}");
        assert_eq!(check_against("keep = 1000", 1e6).unwrap(), None);
    }

    #[test]
    fn tables_that_cannot_fit_in_memory_are_refused() {
        let check = |output| {
            check_memory_against(&TableBuilder::new(&large_sweep(output), EngineKind::Cpu), 8e9)
        };
        let refusal = check("").unwrap_err().to_string();
        assert!(refusal.contains("8.00 GB is free") && refusal.contains("keep"), "{refusal}");
        check("keep = 1000").unwrap();
    }

    #[test]
    fn keep_is_refused_where_it_would_fill_the_memory() {
        let refusal = check_against("keep = 50_000_000", 1e12).unwrap_err().to_string();
        assert!(refusal.contains("past the limit of 1.00 GB"), "{refusal}");
    }
}
