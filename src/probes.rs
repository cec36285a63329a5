//! Access to the engines' insides, for `benches/`. None of this is a stable interface.

use std::time::{Duration, Instant};

use crate::engine::gpu::source::{Program, join};
use crate::engine::gpu::team::{SubgroupSizes, Team};
use crate::{Engine, Result, Sweep};

/// The engine's name, marked if it is a software adapter.
pub fn label(engine: &Engine) -> String {
    let description = engine.backend.describe(1);
    format!("{}{}", description.engine, if description.software { "-software" } else { "" })
}

/// The time of `repeats` passes over all rounds of the sweep's first structure, as one batch, with
/// the batch's set-up and readback left out.
pub fn time_rounds(sweep: &Sweep, engine: &Engine, repeats: u64) -> Result<Duration> {
    let batch = sweep.first_batch();
    let mut total = Duration::ZERO;
    for _ in 0..repeats {
        let mut race = engine.backend.start(&batch)?;
        let started = Instant::now();
        race.advance(0..sweep.rounds, &|_| {})?;
        total += started.elapsed();
    }
    Ok(total)
}

/// Has the engine make the sweep's first stream, and returns it to the host.
pub fn make_rows(sweep: &Sweep, engine: &Engine) -> Result<crate::Table> {
    engine.backend.rows(&sweep.source, 0, 0..sweep.rounds)
}

/// The lane count, and the WGSL of the race and market kernels, for subgroups of one size.
pub fn kernels(
    sweep: &Sweep,
    lanes: Option<u32>,
    subgroup_size: u32,
) -> Result<(u32, [String; 2])> {
    let batch = sweep.first_batch();
    let sizes = SubgroupSizes { least: subgroup_size, greatest: subgroup_size };
    let team = Team::new(sweep.source.features() as u32, lanes, Some(sizes))?;
    let programs = [Program::race(batch.structure, batch.observers), Program::Market];
    Ok((team.lanes, programs.map(|program| join(program, team))))
}
