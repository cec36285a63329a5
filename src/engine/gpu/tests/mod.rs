//! The GPU engine's tests, and the patched engines that tests elsewhere use.

mod shaders;
mod traps_on_gpu;

use ndarray::Array1;

use super::GpuEngine;
use crate::engine::lone_prox::ProxQuery;
use crate::engine::{Backend, EngineOptions};
use crate::learner::{Penalty, Vector};

pub fn patched(wgsl: String, patches: &[(&str, String)]) -> String {
    if !wgsl.contains("fn play(") {
        return wgsl;
    }
    patches.iter().fold(wgsl, |wgsl, (old, new)| {
        assert!(wgsl.contains(old), "the shaders no longer contain {old:?}");
        wgsl.replace(old, new)
    })
}

impl GpuEngine {
    pub fn for_tests(options: &EngineOptions) -> Self {
        super::adapters::choose(options.device.as_deref())
            .and_then(|adapters| Self::open(&adapters[0], options, 128))
            .unwrap_or_else(|error| panic!("{error}\nTo test without one: scripts/test --no-gpu"))
    }

    /// An engine whose race kernels have `old` replaced by `new`.
    pub fn with_patch(old: &'static str, new: &'static str) -> Self {
        Self::with_patches(vec![(old, new.into())])
    }

    fn with_patches(patches: Vec<(&'static str, String)>) -> Self {
        Self { patches, ..Self::for_tests(&EngineOptions::default()) }
    }

    /// Returns a solver of single proxes. It patches the race kernel so that a round reads
    /// [`ProxQuery::rows`] and solves that prox.
    pub fn prox_solver() -> impl Fn(&ProxQuery) -> Array1<f64> {
        let play = format!(
            "var<private> held: array<vec4f, QUADS>;
             fn play(round: u32) {{
                 load_row(0u);
                 w = x;
                 load_row(1u);
                 held = x;
                 load_row(2u);
                 adopt(find_prox(ProxProblem(predict(), {}, true)), 0u);
                 tally.rounds_played += 1u;
             }}
             fn unused(round: u32) {{",
            ProxQuery::STEP
        );
        let play = ("fn play(round: u32) {", play);
        let anchor = (
            "select(-w[quad], vec4f(), PENALTY",
            "select(-w[quad], held[quad] - w[quad], PENALTY".into(),
        );
        let [plain, switching] = [vec![play.clone()], vec![play, anchor]].map(Self::with_patches);
        move |query| {
            let source = query.rows();
            let batch = query.batch(&source);
            let engine =
                if query.structure.penalty == Penalty::Switching { &switching } else { &plain };
            // The rows must come in one chunk, however slow the last one was.
            engine.kernels.lock().unwrap().values().for_each(|kernel| kernel.sizer.forget());
            let mut race = engine.start(&batch).unwrap();
            race.advance(0..3, &|_| {}).unwrap();
            race.vectors(Vector::Weights).unwrap().row(0).to_owned()
        }
    }
}
