//! Lists experiments on the classic learners, with what theory predicts for each. `catalogue`
//! offers them to `regretta reproduce`.

use super::claim::ClaimTest::{
    Best, GrowsAsLogarithm, GrowsAsRoot, Overtakes, Throughout, UnderBound,
};
use super::claim::PublishedClaim as Claim;
use super::{ClaimSource, Experiment, ONCE};
use crate::learner::Metric::{MistakeBound, Mistakes, Objective, TestRmse, ZeroShare};

const PERCEPTRON: Experiment = Experiment {
    name: "perceptron",
    aliases: &[],
    title: "The perceptron's mistakes against γ⁻²",
    spec: spec!("perceptron"),
    source: ClaimSource::Theory,
    needs_file: false,
    is_search: false,
    figure: None,
    variations: ONCE,
    claims: &[Claim(
        "the perceptron makes at most 1/margin² mistakes",
        UnderBound(Mistakes, MistakeBound),
    )],
};

pub const EXPERIMENTS: &[Experiment] = &[
    PERCEPTRON,
    Experiment {
        name: "descent-regret",
        title: "Gradient descent's regret on coin flips, with and without strong convexity",
        spec: spec!("descent-regret"),
        claims: &[
            Claim("regret on a convex loss grows as √T", GrowsAsRoot(0)),
            Claim("regret on a strongly convex loss grows as log T", GrowsAsLogarithm(1)),
        ],
        ..PERCEPTRON
    },
    Experiment {
        name: "sparsity",
        title: "Zero weights under truncated gradient and dual averaging, where 90% truly are",
        spec: spec!("sparsity"),
        claims: &[Claim(
            "dual averaging is sparser than truncated gradient at the same l1",
            Throughout(ZeroShare, [1, 0]),
        )],
        ..PERCEPTRON
    },
    Experiment {
        name: "adagrad",
        title: "AdaGrad against gradient descent on uneven scales, each at its best rate",
        spec: spec!("adagrad"),
        claims: &[Claim("AdaGrad has the lower error", Best(TestRmse, [1, 0]))],
        ..PERCEPTRON
    },
    Experiment {
        name: "averaging",
        title: "SGD's averaged weights against its last",
        spec: spec!("averaging"),
        claims: &[
            Claim(
                "averaging helps with a small l2 and a loss that has a kink",
                Overtakes(Objective, [1, 0]),
            ),
            Claim(
                "averaging hurts with a large l2 and a smooth loss",
                Overtakes(Objective, [2, 3]),
            ),
        ],
        ..PERCEPTRON
    },
    Experiment {
        name: "acceleration",
        title: "SGD with Nesterov's momentum on a smooth loss, each at its best rate",
        spec: spec!("acceleration"),
        claims: &[
            Claim("a momentum of 0.9 lowers the objective", Best(Objective, [1, 0])),
            Claim("a momentum of 0.99 lowers the objective", Best(Objective, [2, 0])),
        ],
        ..PERCEPTRON
    },
    Experiment {
        name: "dual-descent",
        title: "Dual coordinate descent against SGD, by pass",
        spec: spec!("dual-descent"),
        claims: &[
            Claim(
                "dual descent overtakes SGD with a small rate after a few passes",
                Overtakes(Objective, [2, 0]),
            ),
            Claim(
                "dual descent overtakes SGD with a large rate after a few passes",
                Overtakes(Objective, [2, 1]),
            ),
        ],
        ..PERCEPTRON
    },
];
