//! Gives the programs in `benches/` access to the engines' insides. None of this is a stable
//! interface.

use std::time::{Duration, Instant};

use fearless_simd::Level;
use ndarray::Array1;

use crate::data::Table;
use crate::engine::Batch;
use crate::engine::gpu::source::{DataGenerator, FeedOptions, KernelKind, join};
use crate::engine::gpu::team::{SubgroupSizes, Team};
use crate::engine::lone_prox::ProxQuery;
use crate::engine::{Engine, cpu, reference};
use crate::error::Result;
use crate::sweep::Sweep;

/// The engine's name, marked if it is a software adapter.
pub fn label(engine: &Engine) -> String {
    let description = engine.backend.describe(1);
    format!("{}{}", description.engine, if description.software { "-software" } else { "" })
}

/// The time of `repeats` passes over all rounds of the sweep's first structure, as one batch, with
/// the batch's set-up and its metrics left out.
pub fn time_rounds(sweep: &Sweep, engine: &Engine, repeats: u64) -> Result<Duration> {
    let batch = sweep.first_batch();
    let mut total = Duration::ZERO;
    for _ in 0..repeats {
        let mut race = engine.backend.start(&batch)?;
        let started = Instant::now();
        race.advance(0..sweep.rounds, &|_| {})?;
        race.read(&[])?;
        total += started.elapsed();
    }
    Ok(total)
}

/// Has the engine make the sweep's first stream, and returns it to the host.
pub fn make_rows(sweep: &Sweep, engine: &Engine) -> Result<Table> {
    engine.backend.rows(
        &Batch { feed: sweep.plain_feed(), ..sweep.first_batch() },
        0,
        0..sweep.rounds,
    )
}

/// The lane count, and the WGSL of the race and rows kernels, for subgroups of one size.
pub fn kernels(
    sweep: &Sweep,
    lanes: Option<u32>,
    subgroup_size: u32,
) -> Result<(u32, [String; 2])> {
    let batch = sweep.first_batch();
    let sizes = SubgroupSizes { least: subgroup_size, greatest: subgroup_size };
    let team =
        Team::new(sweep.source.features() as u32, lanes, Some(sizes))?.widened_for(batch.structure);
    let programs = [
        KernelKind::race(batch.structure, batch.observers),
        KernelKind::Rows(DataGenerator::Market(Default::default()), FeedOptions::default()),
    ];
    Ok((team.lanes, programs.map(|program| join(program, team))))
}

/// One prox of a sweep's first learner, to be solved by itself.
pub struct LoneProx(ProxQuery);

impl LoneProx {
    /// The prox at `v`, with [`Self::first_row`] as x.
    pub fn new(sweep: &Sweep, v: Array1<f64>, held: Array1<f64>) -> Self {
        let batch = sweep.first_batch();
        let x = Self::first_row(sweep);
        let (structure, parameters) = (batch.structure, batch.settings.get(0));
        Self(ProxQuery { structure, parameters, terms: batch.terms, v, x, held })
    }

    /// The features in the first row of the sweep's data.
    pub fn first_row(sweep: &Sweep) -> Array1<f64> {
        sweep.plain_feed().rows(0, 0..1).features().row(0).to_owned()
    }

    /// The reference's solution, after at most `iterations` of the APAS paper's Algorithm 2.
    pub fn by_algorithm_2(&self, iterations: u32) -> Array1<f64> {
        reference::solve_prox(&self.0, iterations)
    }

    /// Solves on the CPU engine `repeats` times, each in at most `passes` passes. Returns the
    /// solution, and the number of SIMD lanes that found it at once.
    #[inline]
    pub fn exactly(&self, passes: u32, repeats: u32) -> (Array1<f64>, usize) {
        cpu::solve_prox(Level::new(), &self.0, passes, repeats)
    }

    /// What the prox minimises, at `u`.
    pub fn objective(&self, u: &Array1<f64>) -> f64 {
        reference::objective(&self.0, u)
    }
}
