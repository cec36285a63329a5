//! The files of a whole run, from their first rows to the report.

use std::collections::BTreeMap;
use std::io::Read;
use std::ops::Range;
use std::time::Duration;

use itertools::Itertools;
use rayon::ThreadPool;
use rayon::prelude::*;

use super::checkpoint::Checkpoint;
use super::collector::{Collector, Reducer};
use crate::analysis::{Difference, Digest, Highlights, Summary};
use crate::engine::{Description, Engine};
use crate::error::Result;
use crate::report::manifest::Manifest;
use crate::report::{
    Decision, Folder, Output, Readings, StoredRun, Tables, publish, remove_figures, terminal,
    write_csv,
};
use crate::sweep::verify::Verification;
use crate::sweep::{Timing, tiles};

/// How much of a journal one thread reduces at a time.
const CHUNK_BYTES: usize = 1 << 20;

/// How the results came about.
pub struct Provenance {
    pub description: Description,
    pub check: Option<Verification>,
    pub setup: Duration,
    pub timing: Timing,
    /// What the user was told before the first batch.
    pub warnings: Vec<String>,
}

pub struct Finished {
    pub provenance: Provenance,
    pub highlights: Highlights,
    /// The summaries of the settings that were watched.
    pub watched: BTreeMap<u64, Summary>,
    pub differences: Vec<Difference>,
    pub decision: Option<Decision>,
    /// How many settings have rows, if `keep` left some out.
    pub kept: Option<u64>,
    /// The warnings that the results gave rise to.
    pub warnings: Vec<String>,
}

pub struct Recorder<'a> {
    pub collector: Collector<'a>,
    folder: Folder,
    pool: &'a ThreadPool,
}

impl<'a> Recorder<'a> {
    pub fn new(reducer: &'a Reducer<'a>, mut folder: Folder, pool: &'a ThreadPool) -> Result<Self> {
        let tables = Tables::new(&reducer.columns, &mut folder, pool)?;
        Ok(Self { collector: Collector::new(reducer, Some(tables)), folder, pool })
    }

    /// Adds `learners`, whose records are the next in a checkpoint's `journal`.
    pub fn replay(
        &mut self,
        checkpoint: &Checkpoint,
        journal: &mut impl Read,
        learners: Range<u64>,
    ) -> Result<()> {
        let (reducer, end) = (self.collector.reducer, learners.end);
        let (records, stops) =
            (checkpoint.state.encoding(reducer.sweep), reducer.sweep.stops.all.len());
        let (seeds, per_chunk) =
            (reducer.sweep.spec.seeds().len(), CHUNK_BYTES.div_ceil(records.size()));
        let all = learners
            .step_by(per_chunk)
            .flat_map(|first| tiles(first..end.min(first + per_chunk as u64), seeds.into()));
        for some in &all.chunks(2 * self.pool.current_num_threads()) {
            let mut stored = Vec::new();
            for tile in some {
                let mut bytes = vec![0; tile.len() as usize * records.size()];
                journal.read_exact(&mut bytes).map_err(|cause| checkpoint.unreadable(cause))?;
                stored.push((tile, bytes));
            }
            let blocks = stored.par_iter().map(|(tile, bytes)| records.decode(bytes, tile, stops));
            let reduced: Vec<_> =
                self.pool.install(|| blocks.map(|it| reducer.reduce(it)).collect());
            reduced.into_iter().try_for_each(|reduced| self.collector.add(reduced))?;
        }
        Ok(())
    }

    /// Gives the files their names, and draws the `report` if that is wanted. Only a selection
    /// needs the `engine`, to replay its picks.
    pub fn finish(
        self,
        engine: Option<&Engine>,
        provenance: Provenance,
        report: bool,
    ) -> Result<Finished> {
        let Self { collector, mut folder, pool } = self;
        let Reducer { sweep, columns, .. } = collector.reducer;
        let Digest { highlights, selection, comparison, watched, kept } = collector.finish()?;
        let differences = comparison.differences(&sweep.spec);
        if sweep.spec.compare.is_some() {
            write_csv(&columns.comparison(&differences), &mut folder)?;
        }
        let leaders = highlights.rankings.iter().flatten().chain(&selection.chosen);
        let readings = Readings::new(leaders.chain(watched.values()), &differences);
        let kept = sweep.spec.keep().map(|_| kept.settings() as u64);
        if kept.is_some() {
            let json = serde_json::to_vec(&readings).expect("readings are JSON");
            folder.write(Output::Plotted, &json)?;
        }
        let decision = (sweep.spec.select.as_ref().zip(engine))
            .map(|(select, engine)| {
                Decision::write(select, selection, columns, engine, &mut folder)
            })
            .transpose()?;

        let mut warnings = terminal::warnings(&highlights, decision.is_some());
        warnings.extend(decision.iter().flat_map(terminal::doubts_about));
        let manifest = Manifest {
            sweep,
            description: &provenance.description,
            check: provenance.check.as_ref(),
            setup: provenance.setup,
            timing: provenance.timing,
            highlights: &highlights,
            selected: decision.as_ref().and_then(|decision| Some(decision.best?.setting)),
            kept,
            warnings: &[sweep.warnings(), &provenance.warnings, &warnings].concat(),
        };
        manifest.write(&mut folder)?;
        let out = folder.path().to_owned();
        remove_figures(&out)?;
        folder.commit()?;
        if report {
            warnings.extend(publish(&StoredRun::open(&out, &[])?, Some(readings), pool)?);
        }
        Ok(Finished { provenance, highlights, watched, differences, decision, kept, warnings })
    }
}
