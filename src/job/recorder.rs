//! From outcomes, in the sweep's order, to all the files of a run. It is all the same whether they
//! come from an engine or from a checkpoint, which is why a resumed or merged run has the same bits.

use std::io::Read;
use std::ops::Range;
use std::time::Duration;

use super::checkpoint::Checkpoint;
use crate::analysis::{Comparison, Difference, Highlights, Selector, Summariser, Summary};
use crate::engine::{Description, Engine};
use crate::error::Result;
use crate::report::manifest::Manifest;
use crate::report::{Cells, Columns, Decision, Folder, Tables, remove_figures, terminal};
use crate::sweep::verify::Verification;
use crate::sweep::{Outcome, Sweep, Timing};

/// Of a journal, to be read at a time.
const CHUNK_BYTES: usize = 1 << 20;

/// How the outcomes came about.
pub struct Provenance {
    pub description: Description,
    pub check: Option<Verification>,
    pub setup: Duration,
    pub timing: Timing,
}

pub struct Finished {
    pub provenance: Provenance,
    pub highlights: Highlights,
    pub differences: Vec<Difference>,
    pub decision: Option<Decision>,
    /// Those that the results gave rise to.
    pub warnings: Vec<String>,
}

pub struct Recorder<'a> {
    sweep: &'a Sweep,
    columns: &'a Columns<'a>,
    tables: Tables<'a>,
    folder: Folder,
    summariser: Summariser<'a>,
    highlights: Highlights,
    comparison: Option<Comparison<'a>>,
    selector: Option<Selector<'a>>,
    observe: &'a mut dyn FnMut(&Summary),
}

impl<'a> Recorder<'a> {
    /// It shows each setting's summary to `observe`.
    pub fn new(
        sweep: &'a Sweep,
        columns: &'a Columns,
        mut folder: Folder,
        observe: &'a mut dyn FnMut(&Summary),
    ) -> Result<Self> {
        Ok(Self {
            sweep,
            columns,
            tables: Tables::new(columns, &mut folder)?,
            folder,
            summariser: Summariser::new(sweep),
            highlights: Highlights::new(&sweep.spec),
            comparison: Comparison::new(&sweep.spec),
            selector: sweep.spec.select.as_ref().map(Selector::new),
            observe,
        })
    }

    /// `rows` are the outcomes' own, for `results.csv`.
    pub fn add(&mut self, outcomes: &[Outcome], rows: &Cells) -> Result<()> {
        self.tables.add_results(rows)?;
        for summary in outcomes.iter().filter_map(|outcome| self.summariser.add(outcome)) {
            (self.observe)(&summary);
            self.highlights.add(&summary);
            self.comparison.iter_mut().for_each(|comparison| comparison.add(&summary));
            self.selector.iter_mut().for_each(|selector| selector.add(&summary));
            self.tables.add_summary(&summary)?;
        }
        Ok(())
    }

    /// Adds `learners`, whose records are the next in a checkpoint's `journal`.
    pub fn add_stored(
        &mut self,
        checkpoint: &Checkpoint,
        journal: &mut impl Read,
        learners: Range<u64>,
    ) -> Result<()> {
        let (sweep, seeds) = (self.sweep, u64::from(self.sweep.spec.seeds().len()));
        let records = checkpoint.state.encoding(sweep);
        let (stops, size) = (sweep.stops.all.len(), records.size(sweep.stops.all.len()));
        let per_chunk = CHUNK_BYTES.div_ceil(size);
        for first in learners.clone().step_by(per_chunk) {
            let chunk = first..learners.end.min(first + per_chunk as u64);
            let mut bytes = vec![0; (chunk.end - first) as usize * size];
            journal.read_exact(&mut bytes).map_err(|cause| checkpoint.unreadable(cause))?;
            let outcomes =
                records.decode(&bytes, chunk.map(|row| (row / seeds, (row % seeds) as u32)), stops);
            self.add(&outcomes, &self.columns.results(&outcomes))?;
        }
        Ok(())
    }

    /// Gives the files their names. Only a selection needs the `engine`, to replay its picks.
    pub fn finish(self, engine: Option<&Engine>, provenance: Provenance) -> Result<Finished> {
        let Self { sweep, columns, mut tables, mut folder, highlights, .. } = self;
        let differences =
            self.comparison.map(|comparison| comparison.differences()).unwrap_or_default();
        differences.iter().try_for_each(|difference| tables.add_difference(difference))?;
        tables.finish()?;
        let decision = self
            .selector
            .zip(engine)
            .map(|(selector, engine)| Decision::write(selector, columns, engine, &mut folder))
            .transpose()?;

        let mut warnings = terminal::warnings(&highlights, decision.is_some());
        warnings.extend(decision.as_ref().and_then(terminal::doubt_about));
        let manifest = Manifest {
            sweep,
            description: &provenance.description,
            check: provenance.check.as_ref(),
            setup: provenance.setup,
            timing: provenance.timing,
            highlights: &highlights,
            selected: decision.as_ref().and_then(|decision| Some(decision.best?.setting)),
            warnings: &[sweep.warnings(), &warnings].concat(),
        };
        manifest.write(&mut folder)?;
        remove_figures(folder.path())?;
        folder.commit()?;
        Ok(Finished { provenance, highlights, differences, decision, warnings })
    }
}
