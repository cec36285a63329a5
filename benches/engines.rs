//! Times the prox, a round, the generator and a whole sweep on each engine. Run it with `cargo
//! bench --bench engines`. Throughput is in learner-steps, or in rows for the generator.

use std::time::Duration;

use criterion::{Criterion, Throughput};
use regretta::{Engine, EngineKind, Spec, Sweep, probes};

const ROUNDS: u64 = 200;

fn sweep(learner: &str, learners: u64) -> Sweep {
    let spec = format!(
        "data = {{ assets = 100, rounds = {ROUNDS} }}
         learner = [{{ {learner}, lambda = {{ log = [1e-3, 0.2], count = {learners} }} }}]"
    );
    Sweep::new(Spec::parse(&spec).unwrap()).unwrap()
}

fn bench_engine(criterion: &mut Criterion, engine: &Engine, learners: u64) {
    let mut group = criterion.benchmark_group(probes::label(engine));
    group
        .sample_size(10)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2));
    group.throughput(Throughput::Elements(learners * ROUNDS));

    // With ε above every residual there is no step, so a round is one prediction and one prox.
    let prox_only = sweep("algorithm = 'pas', epsilon = 1", learners);
    let standard = sweep("algorithm = 'apas'", learners);
    for (name, sweep) in [("prox", &prox_only), ("round", &standard)] {
        group.bench_function(name, |bencher| {
            bencher.iter_custom(|repeats| probes::time_rounds(sweep, engine, repeats).unwrap());
        });
    }
    group.bench_function("sweep", |bencher| bencher.iter(|| standard.run(engine).unwrap()));
    group.throughput(Throughput::Elements(ROUNDS));
    group.bench_function("generator", |bencher| {
        bencher.iter(|| probes::make_rows(&standard, engine).unwrap())
    });
    group.finish();
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let standard = sweep("algorithm = 'apas'", 2);
    for (kind, learners) in
        [(EngineKind::Reference, 64), (EngineKind::Cpu, 4096), (EngineKind::Gpu, 65_536)]
    {
        match standard.engine(kind) {
            Ok(engine) if probes::label(&engine).ends_with("software") => {
                bench_engine(&mut criterion, &engine, 512)
            }
            Ok(engine) => bench_engine(&mut criterion, &engine, learners),
            Err(error) => eprintln!("not timing the {kind} engine: {error}"),
        }
    }
    criterion.final_summary();
}
