//! Reproduces the APAS paper's Table 1 and Fig. 6: one prox on the simplex, by Algorithm 2 and by
//! the exact solver. `cargo bench --bench prox` prints the times and writes `target/tmp/prox.json`;
//! `benches/peers/run --prox` adds CVXPY to that file and draws the figure.

use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use ndarray::Array1;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use regretta::probes::LoneProx;
use regretta::{Spec, Sweep};
use serde_json::json;

const SIZES: [usize; 6] = [100, 200, 500, 1000, 2000, 5000];
/// The paper's times in milliseconds at the last four sizes, on an i7-13700.
const PAPER: [(&str, [f64; 4]); 4] = [
    ("log-return", [0.84, 1.19, 1.81, 3.35]),
    ("switching", [0.84, 0.84, 1.56, 3.56]),
    ("l1", [0.45, 0.84, 1.13, 2.82]),
    ("group", [1.62, 2.52, 3.44, 7.02]),
];
const LAMBDA: f64 = 0.1;
const GROUPS: usize = 10;
const ITERATIONS: u32 = 12;
const TURNS: u32 = 5;
/// Solves in one timing of the exact solver, beside which its set-up is negligible.
const REPEATS: u32 = 200;

/// A prox like one in index tracking, and its description for CVXPY. It has random weights, a step
/// that mends a residual of 1e-3, and a penalty whose threshold is half of a typical term.
fn problem(function: &str, size: usize) -> (LoneProx, serde_json::Value) {
    let mut rng = ChaCha8Rng::seed_from_u64(size as u64);
    let mut held = Array1::from_shape_simple_fn(size, || rng.sample::<f64, _>(rand_distr::Exp1));
    held /= held.sum();
    let terms = if function == "group" { GROUPS } else { size };
    let rho: Vec<f64> = (0..terms).map(|_| rng.random_range(0.5..1.5)).collect();
    let groups: Vec<usize> = (0..size).map(|at| at % terms).collect();
    let weight = 0.5 / ((size * terms) as f64).sqrt() / LAMBDA;

    let penalty =
        format!("side = 'none'\npenalty = '{function}'\npenalty_weight = {weight}\nrho = {rho:?}");
    let keys = match function {
        "log-return" => String::new(),
        "group" => format!("{penalty}\ngroups = {groups:?}"),
        _ => penalty,
    };
    let spec =
        format!("data.assets = {size}\n[[learner]]\nalgorithm = 'pas'\nlambda = {LAMBDA}\n{keys}");
    let sweep = Sweep::new(Spec::parse(&spec).unwrap()).unwrap();
    let x = LoneProx::first_row(&sweep);
    // Alone, a penalty would hardly face a choice after so short a step.
    let drift = Array1::from_shape_simple_fn(size, || rng.random_range(-1.0..1.0) / size as f64);
    let v = &held + &drift + 1e-3 / x.dot(&x) * &x;
    let description = json!({
        "function": function, "lambda": LAMBDA, "weight": weight, "rho": rho, "groups": groups,
        "x": x.to_vec(), "v": v.to_vec(), "held": held.to_vec(),
    });
    (LoneProx::new(&sweep, v, held), description)
}

/// The best times of Algorithm 2 and of the exact solver, which take turns. The exact solver's time
/// is for a whole SIMD vector of proxes.
fn milliseconds(prox: &LoneProx) -> [f64; 2] {
    let time = |solve: &dyn Fn()| {
        let started = Instant::now();
        solve();
        started.elapsed()
    };
    let mut best = [Duration::MAX; 2];
    for _ in 0..TURNS {
        let by_paper = (0..10).map(|_| time(&|| drop(black_box(prox.by_algorithm_2(u32::MAX)))));
        best[0] = by_paper.fold(best[0], Duration::min);
        best[1] = best[1].min(time(&|| drop(prox.exactly(u32::MAX, REPEATS))) / REPEATS);
    }
    best.map(|time| time.as_secs_f64() * 1e3)
}

fn main() {
    let mut records = Vec::new();
    println!(
        "{:<12}{:>6}{:>8}{:>14}{:>16}{:>12}{:>8}",
        "ms", "N", "paper", "Algorithm 2", "exact, a vector", "exact, each", "ratio"
    );
    for (function, paper) in PAPER {
        let paper = [None; 2].into_iter().chain(paper.map(Some));
        for (size, paper) in SIZES.into_iter().zip(paper) {
            let (prox, mut record) = problem(function, size);
            let (best, (exact, lanes)) = (prox.by_algorithm_2(u32::MAX), prox.exactly(u32::MAX, 1));
            assert!((&exact - &best).iter().all(|gap| gap.abs() < 1e-7), "{function}, N = {size}");

            let [algorithm_2, vector] = milliseconds(&prox);
            let (paper, each) =
                (paper.map(|ms| ms.to_string()).unwrap_or_default(), vector / lanes as f64);
            let ratio = algorithm_2 / each;
            println!(
                "{function:<12}{size:>6}{paper:>8}{algorithm_2:>14.4}{vector:>16.4}{each:>12.4}{ratio:>8.1}"
            );

            let optimum = prox.objective(&best);
            let gaps = |solve: &dyn Fn(u32) -> Array1<f64>| -> Vec<f64> {
                (1..=ITERATIONS)
                    .map(|limit| (prox.objective(&solve(limit)) - optimum).abs())
                    .collect()
            };
            record["optimum"] = optimum.into();
            record["milliseconds"] = json!({ "Algorithm 2": algorithm_2, "exact": each });
            record["gaps"] = json!({
                "Algorithm 2": gaps(&|limit| prox.by_algorithm_2(limit)),
                "exact": gaps(&|limit| prox.exactly(limit, 1).0),
            });
            records.push(record);
        }
    }
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("prox.json");
    std::fs::write(path, json!(records).to_string()).unwrap();
}
