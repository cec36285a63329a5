//! Tests how a sweep is cut into shards, portions and batches, and the outcomes of running it.

use std::num::NonZeroUsize;
use std::ops::Range;

use ndarray::array;

use super::plan::{SizeLimits, portions};
use super::*;
use crate::Error;
use crate::engine::{EngineInfo, EngineKind, EngineOptions, Race};
use crate::learner::Metric;
use crate::testing::{sweep, sweep_on};

const MIXED: &str = "data = { assets = 9, rounds = 25, seeds = [8, 3, 5] }
                     learner = [
                         { algorithm = 'apas', lambda = { log = [1e-3, 1], count = 3000 } },
                         { algorithm = 'apas', epsilon = [1e-3, 2e-3] },
                         { algorithm = 'pa' },
                     ]";

fn spec_order() -> Vec<(u64, u32)> {
    (0..3003).flat_map(|setting| [8, 3, 5].map(|seed| (setting, seed))).collect()
}

#[test]
fn portions_cover_the_sweep_in_order_within_any_limit() {
    let spec = &sweep(MIXED).spec;
    for (batch, portion) in
        [(1, 1), (2, 2), (2, 7), (3, 3), (7, 50), (1000, 1000), (100_000, 100_000)]
    {
        let mut learners = Vec::new();
        for each in portions(spec, Shard::WHOLE, 0, |_| SizeLimits { batch, portion }) {
            assert!(each.tile.len() <= portion as u64 && each.offset == learners.len() as u64);
            assert!(each.batches().all(|tile| tile.len() <= batch as u64));
            assert!(each.batches().flat_map(|tile| tile.streams).eq(each.tile.streams.clone()));
            for (setting, stream) in each.tile.learners() {
                assert_eq!(spec.settings.grid(setting).structure, each.structure);
                learners.push((setting, spec.seeds().get(stream)));
            }
        }
        assert_eq!(learners, spec_order());
    }
    let ample = |_| SizeLimits { batch: 100_000, portion: 100_000 };
    assert_eq!(
        portions(spec, Shard::WHOLE, 0, ample).count(),
        2,
        "blocks of one structure share a batch"
    );
}

#[test]
fn a_resumed_run_has_the_rest_of_the_learners_and_the_same_later_cuts() {
    let spec = &sweep(MIXED).spec;
    let from = |done| portions(spec, Shard::WHOLE, done, |_| SizeLimits { batch: 20, portion: 50 });
    for done in [1, 17, 18, 9005, 9007, 9009] {
        let rest = from(done).flat_map(|portion| portion.tile.learners());
        assert!(rest.eq(itertools::iproduct!(0..3003, 0..3).skip(done as usize)), "{done}");
        let later: Vec<_> = from(0).filter(|portion| portion.offset >= done).collect();
        assert!(from(done).collect::<Vec<_>>().ends_with(&later), "{done}");
    }
}

#[test]
fn shards_are_even_and_cover_each_learner_once() {
    let spec = &sweep(MIXED).spec;
    for count in [2, 7, 500] {
        let mut learners = Vec::new();
        for shard in (0..count).map(|index| Shard { index, count }) {
            assert!(shard.learners(spec).abs_diff(9009 / u64::from(count)) <= 2);
            let own = portions(spec, shard, 0, |_| SizeLimits { batch: 10, portion: 50 });
            learners.extend(own.flat_map(|portion| portion.tile.learners()));
        }
        learners.sort();
        assert!(learners.into_iter().eq(itertools::iproduct!(0..3003, 0..3)));
    }
}

/// An engine that has memory for only so many learners at a time.
struct SmallEngine(Engine, usize);

impl Backend for SmallEngine {
    fn describe(&self, features: usize) -> EngineInfo {
        self.0.backend.describe(features)
    }

    fn batch_limit(&self, features: usize, structure: Structure, observers: Observers) -> usize {
        self.0.backend.batch_limit(features, structure, observers)
    }

    fn start<'a>(&'a self, batch: &'a Batch) -> Result<Box<dyn Race + 'a>> {
        if batch.learners() > self.1 {
            Err(Error::Memory("full".into()))
        } else {
            self.0.backend.start(batch)
        }
    }

    fn rows(&self, batch: &Batch, seed: u32, rounds: Range<u32>) -> Result<Table> {
        self.0.backend.rows(batch, seed, rounds)
    }
}

#[test]
fn without_memory_the_batches_shrink_and_the_results_stay() {
    let sweep = sweep(MIXED);
    let cpu = || sweep.engine(EngineKind::Cpu).unwrap();
    let run = |room| sweep.run(&Engine::new(SmallEngine(cpu(), room), None));
    assert!(run(100).unwrap() == sweep.run(&cpu()).unwrap());
    assert!(matches!(run(0), Err(Error::Memory(_))));
}

#[test]
fn settings_share_their_rows_though_the_seeds_alone_fill_a_batch() {
    let spec = "data = { assets = 2, rounds = 3, seeds = 5000 }
                learner = [{ algorithm = 'pa', epsilon = [0, 1e-3, 1e-2] }]";
    let sweep = sweep(spec);
    let limits = |_| SizeLimits { batch: 4096, portion: 100_000 };
    assert_eq!(
        portions(&sweep.spec, Shard::WHOLE, 0, limits)
            .map(|portion| portion.tile.settings)
            .collect::<Vec<_>>(),
        std::slice::from_ref(&(0..3))
    );

    let [cut, whole] = [1, 4].map(|threads| {
        let options =
            EngineOptions { threads: NonZeroUsize::new(threads), ..EngineKind::Cpu.into() };
        sweep.run(&sweep.engine(options).unwrap()).unwrap()
    });
    assert!(cut == whole);
}

#[test]
fn outcomes_come_in_the_specs_order_whatever_the_threads() {
    let sweep = sweep(MIXED);
    let [one, three] = [1, 3].map(|threads| {
        let options =
            EngineOptions { threads: NonZeroUsize::new(threads), ..EngineKind::Cpu.into() };
        sweep.run(&sweep.engine(options).unwrap()).unwrap()
    });
    assert_eq!(
        one.iter().map(|outcome| (outcome.setting, outcome.seed)).collect::<Vec<_>>(),
        spec_order()
    );
    assert!(one == three);
}

#[test]
fn the_metrics_cover_only_the_rounds_after_the_warm_up() {
    // One asset has all the weight, so the residuals are 0.5, 0.3 and −0.4.
    let table = Table::new(array![[0.0], [0.2], [0.5]], array![0.5, 0.5, 0.1]).unwrap();
    let sweep =
        sweep_on(table, "evaluate.warmup = 1\nlearner = [{ algorithm = 'pa', epsilon = 0.35 }]");
    let outcome = &sweep.run(&sweep.engine(EngineKind::Reference).unwrap()).unwrap()[0];
    let expected = [
        (Metric::Rmse, 0.125_f64.sqrt()),
        (Metric::TrackingError, 0.25),
        (Metric::ExcessReturn, (1.2_f64 / 1.1).ln()),
        (Metric::FinalEpsilon, 0.35),
        (Metric::Updates, 1.0),
    ];
    for (metric, value) in expected {
        assert!((outcome.metric(metric).unwrap() - value).abs() < 1e-15, "{metric}");
    }
}

#[test]
fn a_curve_passes_through_the_results_of_shorter_runs() {
    let run = |rounds: u32, curves: &str| {
        let sweep = sweep(&format!(
            "data = {{ assets = 9, rounds = {rounds} }}
             evaluate = {{ warmup = 3, regret = true {curves} }}
             learner = [{{ algorithm = 'apas', threshold = 'hedge' }}]"
        ));
        (
            sweep.run(&sweep.engine(EngineKind::Cpu).unwrap()).unwrap().remove(0),
            sweep.stops().to_vec(),
        )
    };
    let (long, stops) = run(64, ", curve_points = 4");
    assert_eq!(stops, [1, 4, 16, 64]);
    for metric in [Metric::Rmse, Metric::FinalEpsilon, Metric::Regret] {
        let shorter = [4, 16, 64].map(|rounds| run(rounds, "").0.metric(metric));
        assert_eq!(long.curve(metric).skip(1).collect::<Vec<_>>(), shorter);
    }
    assert_eq!(long.curve(Metric::Rmse).next(), Some(None), "round 1 is in the warm-up");
}

#[test]
fn data_that_do_not_suit_the_spec_are_refused() {
    let cases = [
        ("evaluate.warmup = 2", "leaves none of the data's 2 rounds"),
        ("task = 'tracking'", "round 2 holds -1"),
        ("task = 'regression'", "log-return need returns above −1"),
        ("data.rounds = 5", "must have no [data] section"),
    ];
    for (line, cause) in cases {
        let spec = Spec::parse(&format!(
            "{line}\nlearner = [{{ algorithm = 'pas', side = 'log-return' }}]"
        ))
        .unwrap();
        let table = Table::new(
            array![[0.1], [if line.starts_with("task") { -1.0 } else { 0.0 }]],
            array![0.0, 0.0],
        )
        .unwrap();
        let message = Sweep::with_table(spec, table).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_failure_to_write_stops_the_run() {
    let sweep = sweep(MIXED);
    let options = EngineOptions { threads: NonZeroUsize::new(1), ..EngineKind::Cpu.into() };
    let mut received = 0;
    let outcome = sweep.drive(
        &sweep.engine(options).unwrap(),
        DriveOptions::default(),
        |_| (),
        |()| {
            received += 1;
            Err(Error::Input("disk full".into()))
        },
    );
    assert_eq!((outcome.unwrap_err().to_string(), received), ("disk full".into(), 1));
}
