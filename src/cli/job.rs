//! A sweep run into a folder, as `run` and `reproduce` both do it.

use std::fs;
use std::path::Path;
use std::time::Instant;

use super::console;
use crate::analysis::{Comparison, Difference, Highlights, Selector, Summariser, Summary};
use crate::engine::{Description, Engine, EngineKind, EngineOptions};
use crate::error::{Error, Result};
use crate::report::manifest::Manifest;
use crate::report::{
    Columns, Decision, Folder, SPEC_FILE, StoredRun, Tables, publish, remove_figures, terminal,
};
use crate::spec::to_toml;
use crate::sweep::verify::{self, Verification};
use crate::sweep::{Outcome, Sweep, Timing};

pub struct Job<'a> {
    pub sweep: &'a Sweep,
    /// When the reading of its spec began.
    pub started: Instant,
    pub engine: EngineOptions,
    pub out: &'a Path,
    pub may_replace: bool,
    pub is_checked: bool,
}

pub struct Finished {
    pub description: Description,
    pub check: Option<Verification>,
    pub timing: Timing,
    pub highlights: Highlights,
    pub differences: Vec<Difference>,
    pub decision: Option<Decision>,
    /// Those that the results gave rise to.
    pub warnings: Vec<String>,
}

impl Job<'_> {
    /// Writes the tables and the manifest, and shows each setting's summary to `observe`.
    pub fn run(&self, mut observe: impl FnMut(&Summary)) -> Result<Finished> {
        let sweep = self.sweep;
        let engine = sweep.engine(self.engine.clone())?;
        let description = engine.backend.describe(sweep.source.features());
        let mut folder = Folder::claim(self.out, self.may_replace)?;
        let columns = Columns::new(sweep, description.engine);
        let tables = Tables::new(&columns, &mut folder)?;

        // Drivers differ, so each run first shows that this one computes the learners correctly.
        let check = || terminal::require_match(verify::briefly(sweep, &*engine.backend)?);
        let wants_check = self.is_checked && description.engine != EngineKind::Reference;
        let check = wants_check.then(check).transpose()?.filter(|check| check.learners > 0);
        let setup = self.started.elapsed();
        let mut selector = sweep.spec.select.as_ref().map(Selector::new);
        let (timing, highlights, differences) =
            race(sweep, &engine, &columns, tables, |summary| {
                selector.iter_mut().for_each(|selector| selector.add(summary));
                observe(summary);
            })?;
        let decision = selector
            .map(|selector| Decision::write(selector, &columns, &engine, &mut folder))
            .transpose()?;

        let mut warnings = terminal::warnings(&highlights);
        warnings.extend(decision.as_ref().and_then(terminal::doubt_about));
        let manifest = Manifest {
            sweep,
            description: &description,
            check: check.as_ref(),
            setup,
            timing,
            highlights: &highlights,
            selected: decision.as_ref().and_then(|decision| Some(decision.best?.setting)),
            warnings: &[sweep.warnings(), &warnings].concat(),
        };
        manifest.write(&mut folder)?;
        remove_figures(self.out)?;
        folder.commit()?;
        Ok(Finished { description, check, timing, highlights, differences, decision, warnings })
    }

    /// Writes the spec beside the results, with its defaults filled in.
    pub fn write_spec(&self) -> Result<()> {
        let resolved = serde_json::from_value(self.sweep.spec.resolved());
        let (path, text) =
            (self.out.join(SPEC_FILE), to_toml(&resolved.expect("a resolved spec is TOML")));
        fs::write(&path, text).map_err(|cause| Error::unwritable(&path, cause))
    }

    /// Draws the finished run's figures and page.
    pub fn report(&self) -> Result<()> {
        console::warn(&publish(&StoredRun::open(self.out, &[])?)?);
        Ok(())
    }
}

fn race(
    sweep: &Sweep,
    engine: &Engine,
    columns: &Columns,
    mut tables: Tables,
    mut observe: impl FnMut(&Summary),
) -> Result<(Timing, Highlights, Vec<Difference>)> {
    let bar = console::progress_bar(sweep.steps());
    let mut summariser = Summariser::new(sweep);
    let mut highlights = Highlights::new(&sweep.spec);
    let mut comparison = Comparison::new(&sweep.spec);
    let receive = |outcomes: Vec<Outcome>, rows| {
        tables.add_results(&rows)?;
        outcomes.iter().filter_map(|outcome| summariser.add(outcome)).try_for_each(|summary| {
            observe(&summary);
            highlights.add(&summary);
            comparison.iter_mut().for_each(|comparison| comparison.add(&summary));
            tables.add_summary(&summary)
        })
    };
    let timing = sweep.drive(
        engine,
        &|steps| bar.inc(steps),
        |outcomes| columns.results(outcomes),
        receive,
    )?;
    let differences = comparison.map(|comparison| comparison.differences()).unwrap_or_default();
    differences.iter().try_for_each(|difference| tables.add_difference(difference))?;
    tables.finish()?;
    Ok((timing, highlights, differences))
}
