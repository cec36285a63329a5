//! Tests of prox queries against CVXPY, for every set, side loss and penalty.

use fearless_simd::Level;
use ndarray::Array1;
use serde::Deserialize;

use crate::engine::gpu::GpuEngine;
use crate::engine::lone_prox::ProxQuery;
use crate::engine::{cpu, reference};
use crate::learner::{
    Algorithm, Parameter, Parameters, Penalty, PenaltyTerms, Set, SideLoss, Structure,
};
use crate::named::Named;
use crate::testing::case_file;

/// The tolerance for the reference, which is the accuracy of CVXPY's answers.
const FLOAT64: f64 = 1e-6;
/// The tolerance for float32: some 16 roundings of the cases' numbers, which reach 2 in size.
const FLOAT32: f64 = 2e-6;

#[derive(Deserialize)]
struct Case {
    set: Set,
    side: SideLoss,
    penalty: Penalty,
    v: Vec<f64>,
    x: Vec<f64>,
    previous: Option<Vec<f64>>,
    rho: Option<Vec<f64>>,
    groups: Option<Vec<usize>>,
    prox: Vec<f64>,
    envelope: f64,
    #[serde(flatten)]
    parameters: std::collections::HashMap<String, f64>,
}

impl Case {
    fn all() -> Vec<Self> {
        let cases: Vec<Self> =
            serde_json::from_slice(&std::fs::read(case_file("prox.json")).unwrap()).unwrap();
        assert_eq!(cases.len(), 86);
        cases
    }

    fn query(&self) -> ProxQuery {
        let (&Self { set, side, penalty, .. }, features) = (self, self.v.len());
        let is_capped = self.parameters.contains_key("cap");
        let parameters =
            self.parameters.iter().fold(Parameters::default(), |all, (name, &value)| {
                all.with(Parameter::from_name(name).unwrap(), value)
            });
        let mut terms = PenaltyTerms::plain(features);
        terms.rho = self.rho.clone().unwrap_or(terms.rho);
        if let Some(groups) = &self.groups {
            let members = |group| (0..features).filter(|&at| groups[at] == group).collect();
            terms.groups = (0..terms.rho.len()).map(members).collect();
        }
        ProxQuery {
            structure: Structure {
                set,
                is_capped,
                side,
                penalty,
                ..Structure::plain(Algorithm::Pas)
            },
            parameters,
            terms: terms.into(),
            v: self.v.clone().into(),
            x: self.x.clone().into(),
            held: self.previous.clone().unwrap_or(vec![0.0; features]).into(),
        }
    }
}

fn assert_matches_cvxpy(tolerance: f64, solve_prox: impl Fn(&ProxQuery) -> Array1<f64>) {
    for case in Case::all() {
        let query = case.query();
        assert_eq!(query.structure.fault(), None);
        let errors = (solve_prox(&query) - Array1::from(case.prox)).abs();
        assert!(errors.iter().all(|&error| error < tolerance), "{errors} for {query:?}");
    }
}

#[test]
fn the_reference_matches_cvxpy() {
    assert_matches_cvxpy(FLOAT64, |query| reference::solve_prox(query, u32::MAX));
    for case in Case::all() {
        let query = case.query();
        let envelope = reference::objective(&query, &reference::solve_prox(&query, u32::MAX));
        assert!((envelope - case.envelope).abs() < FLOAT64, "{envelope} for {query:?}");
    }
}

#[test]
fn the_cpu_engine_matches_cvxpy() {
    for level in [Level::new(), Level::baseline()] {
        assert_matches_cvxpy(FLOAT32, |query| cpu::solve_prox(level, query, u32::MAX, 1).0);
    }
}

#[test]
fn the_shaders_match_cvxpy_on_gpu() {
    assert_matches_cvxpy(FLOAT32, GpuEngine::prox_solver());
}
