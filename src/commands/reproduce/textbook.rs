//! Lists experiments on the classic learners, with what theory predicts for each. `catalogue`
//! offers them to `regretta reproduce`.

use super::claim::PublishedClaim::{Best, Growth, Overtakes, Spans, UnderBound};
use super::{ClaimSource, Experiment, ONCE};
use crate::learner::Metric::{MistakeBound, Mistakes, Objective, TestRmse, ZeroShare};

const PERCEPTRON: Experiment = Experiment {
    name: "perceptron",
    aliases: &[],
    title: "The perceptron's mistakes against γ⁻²",
    spec: spec!("perceptron"),
    source: ClaimSource::Theory,
    needs_file: false,
    variations: ONCE,
    claims: &[UnderBound(Mistakes, MistakeBound)],
};

pub const EXPERIMENTS: &[Experiment] = &[
    PERCEPTRON,
    Experiment {
        name: "descent-regret",
        title: "Gradient descent's regret on coin flips, with and without strong convexity",
        spec: spec!("descent-regret"),
        claims: &[Growth(&["√T", "log T"])],
        ..PERCEPTRON
    },
    Experiment {
        name: "sparsity",
        title: "Zero weights under truncated gradient and dual averaging, where 90% truly are",
        spec: spec!("sparsity"),
        claims: &[Spans(ZeroShare, &["hardly sparse", "sparse"])],
        ..PERCEPTRON
    },
    Experiment {
        name: "adagrad",
        title: "AdaGrad against gradient descent on uneven scales, each at its best rate",
        spec: spec!("adagrad"),
        claims: &[Best(TestRmse, &["", "lower"])],
        ..PERCEPTRON
    },
    Experiment {
        name: "averaging",
        title: "SGD's averaged weights against its last",
        spec: spec!("averaging"),
        claims: &[Overtakes(Objective, [1, 0], "ahead"), Overtakes(Objective, [3, 2], "behind")],
        ..PERCEPTRON
    },
    Experiment {
        name: "acceleration",
        title: "SGD with Nesterov's momentum on a smooth loss, each at its best rate",
        spec: spec!("acceleration"),
        claims: &[Best(Objective, &["", "lower", "lower"])],
        ..PERCEPTRON
    },
    Experiment {
        name: "dual-descent",
        title: "Dual coordinate descent against SGD, by pass",
        spec: spec!("dual-descent"),
        claims: &[
            Overtakes(Objective, [2, 0], "ahead after a few passes"),
            Overtakes(Objective, [2, 1], "ahead after a few passes"),
        ],
        ..PERCEPTRON
    },
];
