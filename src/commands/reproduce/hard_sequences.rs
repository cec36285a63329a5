//! Lists experiments on cycles and on drift, where bounds are known to fail or to say little.
//! `catalogue` offers them to `regretta reproduce`.

use super::claim::ClaimTest::{Best, Falsified, Unfalsified};
use super::claim::PublishedClaim as Claim;
use super::{ClaimSource, Experiment, ONCE};
use crate::learner::Metric::{DynamicRegret, Rmse};

const GRADIENTS: Experiment = Experiment {
    name: "falsify-gradients",
    aliases: &[],
    title: "The search for cycles that give gradient learners linear regret",
    spec: spec!("falsify-gradients"),
    source: ClaimSource::Theory,
    needs_file: false,
    figure: None,
    is_search: true,
    variations: ONCE,
    claims: &[
        Claim("some cycle gives Adam linear regret, at each pair of betas", Falsified(&[0, 1, 2])),
        Claim("some cycle gives follow-the-leader linear regret", Falsified(&[6])),
        Claim(
            "AMSGrad, gradient descent and AdaGrad have √T regret on every sequence",
            Unfalsified(&[3, 4, 5, 7, 8]),
        ),
    ],
};

const DRIFT: Experiment = Experiment {
    name: "drift",
    title: "APAS against PAS, PA, gradient descent and least squares when the index changes",
    spec: spec!("drift"),
    source: ClaimSource::Manual,
    is_search: false,
    claims: &[
        Claim(
            "PA, with no rate to tune, loses less under drift than gradient descent",
            Best(DynamicRegret, [2, 3]),
        ),
        Claim(
            "PA follows drift better than least squares, even if that forgets",
            Best(DynamicRegret, [2, 4]),
        ),
    ],
    ..GRADIENTS
};

pub const EXPERIMENTS: &[Experiment] = &[
    GRADIENTS,
    Experiment {
        name: "falsify-thresholds",
        title: "The search for cycles that break APAS's threshold rule, and attempts to repair it",
        spec: spec!("falsify-thresholds", "threshold-rules"),
        source: ClaimSource::Manual,
        claims: &[
            Claim("some cycle gives APAS's threshold rule linear regret", Falsified(&[0])),
            Claim("hedge has √T regret on every sequence", Unfalsified(&[1])),
            Claim(
                "no step along a gradient repairs that rule, as its loss is not convex",
                Falsified(&[2, 3, 4, 5]),
            ),
        ],
        ..GRADIENTS
    },
    Experiment {
        name: "threshold-tracking",
        title: "How well APAS tracks an index under each threshold rule",
        spec: spec!("threshold-tracking", "threshold-rules"),
        claims: &[Claim(
            "hedge favours a large ε, and so tracks worse than APAS's rule",
            Best(Rmse, [0, 1]),
        )],
        ..DRIFT
    },
    DRIFT,
];
