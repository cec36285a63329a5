//! This module writes a whole run to its destination, from the tables' first rows to the report.
//! `Job` and `merge` both end by calling it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use itertools::Itertools;
use rayon::ThreadPool;
use rayon::prelude::*;

use super::RunOptions;
use super::checkpoint::Journal;
use super::collector::{BlockCollector, BlockReducer};
use crate::analysis::{
    BaselineDifference, Digest, LeadersAndCounts, SettingSummary, confirm, stage_outcomes,
};
use crate::engine::{Engine, EngineInfo, EngineKind};
use crate::error::{Error, Result};
use crate::report::manifest::Manifest;
use crate::report::{
    Destination, Frame, OutputFile, Report, SelectionResult, ShownSettings, TableWriters,
    TextTable, advice, trial_tables, warnings, words, write_block, write_confirmation,
    write_findings, write_stages,
};
use crate::sweep::{Replayer, Timing};
use crate::verify::{self, Float64Recheck, Verification};

/// How a run's results came about: the engine, its check before the run, and the times taken.
pub struct Provenance {
    pub description: EngineInfo,
    pub check: Option<Verification>,
    pub setup: Duration,
    pub timing: Timing,
    /// What the user was told before the first batch.
    pub warnings: Vec<String>,
}

/// What a finished run found, for its caller to print or use.
pub struct FinishedRun {
    pub provenance: Provenance,
    pub highlights: LeadersAndCounts,
    /// The summaries of the settings that were watched.
    pub watched: BTreeMap<u64, SettingSummary>,
    pub differences: Vec<BaselineDifference>,
    pub decision: Option<SelectionResult>,
    /// How many settings have rows, if `keep` left some out.
    pub kept: Option<u64>,
    /// How many leading learners were repeated in float64.
    pub repeated: usize,
    /// The chosen setting, or else the best by the first ranked metric.
    pub winner: Option<u64>,
    pub advice: Vec<String>,
    /// The tables of halving and of confirmation, if the spec has those.
    pub trials: Vec<TextTable>,
    /// The learner-steps that were run, in all stages.
    pub steps: u64,
    /// The warnings that the results gave rise to.
    pub warnings: Vec<String>,
    /// Every table, if the job was to return them.
    pub tables: Vec<Frame>,
    pub report: Option<Report>,
}

pub struct RunWriter<'a> {
    pub collector: BlockCollector<'a>,
    destination: Destination,
    pool: &'a ThreadPool,
    stop: &'a AtomicBool,
}

impl<'a> RunWriter<'a> {
    pub fn new(
        reducer: &'a BlockReducer<'a>,
        mut destination: Destination,
        pool: &'a ThreadPool,
        stop: &'a AtomicBool,
    ) -> Result<Self> {
        let tables = TableWriters::new(&reducer.columns, &mut destination, pool)?;
        Ok(Self { collector: BlockCollector::new(reducer, Some(tables)), destination, pool, stop })
    }

    /// Adds `learners`, whose records are the next in a checkpoint's `journal`.
    pub fn replay(&mut self, journal: &mut Journal, learners: Range<u64>) -> Result<()> {
        let reducer = self.collector.reducer;
        let (records, stops) =
            (journal.state().codec(reducer.sweep), reducer.sweep.stops.all.len());
        for some in &journal.tiles(&records, learners).chunks(2 * self.pool.current_num_threads()) {
            if self.stop.load(Ordering::Relaxed) {
                return Err(Error::Interrupted);
            }
            let stored: Vec<_> = some.try_collect()?;
            let blocks = stored.par_iter().map(|(tile, bytes)| records.decode(bytes, tile, stops));
            let reduced: Vec<_> =
                self.pool.install(|| blocks.map(|it| reducer.reduce(it)).collect());
            reduced.into_iter().try_for_each(|reduced| self.collector.add(reduced))?;
        }
        Ok(())
    }

    /// Completes the tables and any files, and makes the report if the `options` want it. The
    /// `engine` replays a selection's picks, and repeats the leading settings beside the reference.
    pub fn finish(
        self,
        engine: &Engine,
        provenance: Provenance,
        options: &RunOptions,
    ) -> Result<FinishedRun> {
        let Self { collector, mut destination, pool, stop } = self;
        let should_stop = &|| stop.load(Ordering::Relaxed);
        let BlockReducer { sweep, columns, .. } = collector.reducer;
        let Digest { highlights, mut selection, comparison, watched, kept, survey } =
            collector.finish(&mut destination)?;
        let survey = survey.without_gaps(&sweep.spec);
        let differences = comparison.differences(&sweep.spec);
        if sweep.spec.compare.is_some() {
            write_block(&columns.comparison(&differences), &mut destination)?;
        }
        let leaders = highlights.leaders().chain(&selection.chosen);
        let shown = ShownSettings::new(leaders.chain(watched.values()), &differences);
        let kept = sweep.spec.keep().map(|_| kept.settings() as u64);
        if kept.is_some() {
            let json = || serde_json::to_vec(&shown).expect("readings are JSON");
            destination.write(OutputFile::Plotted, json)?;
        }
        let stages = sweep
            .spec
            .halving
            .iter()
            .flat_map(|it| stage_outcomes(sweep, it.goal.metric, &watched))
            .collect_vec();
        write_stages(&stages, &mut destination)?;
        let leaders = std::mem::take(&mut selection.leaders);
        let confirmed = match sweep.spec.select.as_ref().filter(|_| !leaders.is_empty()) {
            Some(select) => confirm(sweep, select, &leaders, engine, stop)?,
            None => Vec::new(),
        };
        write_confirmation(&sweep.spec, &confirmed, &mut destination)?;
        let decision = sweep
            .spec
            .select
            .as_ref()
            .map(|select| {
                SelectionResult::write(
                    select,
                    selection,
                    survey.trials(&sweep.spec),
                    columns,
                    Replayer { sweep, engine, should_stop },
                    &mut destination,
                )
            })
            .transpose()?;

        let mut warnings = warnings::of_settings(&highlights, decision.is_some());
        warnings.extend(decision.iter().flat_map(warnings::of_decision));
        warnings.extend(warnings::of_halving(&sweep.spec, &stages));
        let selected = decision.as_ref().and_then(|decision| Some(decision.best?.setting));
        let leader = highlights.rankings.first().and_then(|it| Some(it.first()?.setting));
        let winner = if decision.is_some() { selected } else { leader };
        write_findings(&sweep.spec, &survey, winner, &mut destination)?;
        warnings.extend(warnings::of_survey(&sweep.spec, &survey));
        let mut advice = winner
            .map(|it| advice(&sweep.spec, &survey, it, options.spec_file))
            .unwrap_or_default();
        advice.splice(..0, words::confirmation(&sweep.spec, &confirmed));
        let mut recheck = Float64Recheck::default();
        if provenance.description.engine != EngineKind::Reference {
            warnings.extend(warnings::of_float32(sweep, &highlights));
            if options.check {
                let leaders = highlights.leaders().map(|summary| summary.setting);
                let leaders = selected.into_iter().chain(leaders).unique().collect_vec();
                recheck =
                    verify::recheck(sweep, engine, &leaders, provenance.timing.wall, should_stop)?;
            }
        }
        let repeated = recheck.learners;
        warnings.extend(warnings::of_recheck(&recheck));
        let manifest = Manifest {
            sweep,
            description: &provenance.description,
            check: provenance.check.as_ref(),
            setup: provenance.setup,
            timing: provenance.timing,
            highlights: &highlights,
            selected,
            kept,
            repeated,
            advice: &advice,
            warnings: &[sweep.warnings(), &provenance.warnings, &warnings].concat(),
        };
        let has_folder = destination.has_folder();
        let (run, tables) = destination.commit(manifest.to_json())?;
        let trials = trial_tables(&run)?;
        let report = options.report.then_some(Report { run, shown, survey });
        if let Some(report) = report.as_ref().filter(|_| has_folder) {
            warnings.extend(report.publish(pool)?);
        }
        Ok(FinishedRun {
            provenance,
            highlights,
            watched,
            differences,
            decision,
            kept,
            repeated,
            winner,
            advice,
            trials,
            steps: sweep.steps(),
            warnings,
            tables,
            report,
        })
    }
}
