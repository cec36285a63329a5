//! Lists the experiments of the APAS paper, by Shi, Ying and Palomar (NeurIPS 2024), with the
//! values that it reports. `catalogue` offers them to `regretta reproduce`.

use super::claim::PublishedClaim::{Least, Most, Span, Standings, Values};
use super::{ClaimSource, Experiment, ExperimentRun, ONCE};
use crate::learner::Metric::{ExcessReturn, TrackingError};

const FIGURE_2B: Experiment = Experiment {
    name: "fig2b",
    aliases: &[],
    title: "APAS, the baseline, against PAS with four fixed thresholds",
    spec: spec!("fig2b"),
    source: ClaimSource::Paper,
    needs_file: false,
    variations: ONCE,
    claims: &[Standings("APAS is relatively good")],
};

const TAILS: &[ExperimentRun] = &[
    ExperimentRun { name: "gaussian", overrides: &[] },
    ExperimentRun { name: "t-returns", overrides: &["data.returns_df=3"] },
    ExperimentRun { name: "t-noise", overrides: &["data.noise_df=3"] },
    ExperimentRun { name: "t-both", overrides: &["data.returns_df=3", "data.noise_df=3"] },
];

pub const EXPERIMENTS: &[Experiment] = &[
    Experiment {
        name: "fig2a",
        title: "APAS, the baseline, against PA and SLAIT",
        spec: spec!("fig2a"),
        claims: &[
            Span(TrackingError, [1.5e-4, 3e-4]),
            Span(ExcessReturn, [0.02, 0.06]),
            Standings("APAS lies above"),
        ],
        ..FIGURE_2B
    },
    FIGURE_2B,
    Experiment {
        name: "fig2b-10000",
        title: "The same ablation on 10,000 data sets, where the paper has 50",
        variations: &[ExperimentRun { name: "", overrides: &["data.seeds=10000"] }],
        ..FIGURE_2B
    },
    Experiment {
        name: "fig3",
        title: "Tracking error and excess return over the test rounds",
        spec: spec!("fig3"),
        claims: &[Least(TrackingError, "PA"), Least(ExcessReturn, "PA")],
        ..FIGURE_2B
    },
    Experiment {
        name: "fig4",
        aliases: &["fig5"],
        title: "Tracking error and excess return on real prices (Fig. 4 and 5)",
        spec: spec!("fig4"),
        needs_file: true,
        claims: &[Most(TrackingError, "APAS λ=0.1"), Most(ExcessReturn, "APAS λ=0.1")],
        ..FIGURE_2B
    },
    Experiment {
        name: "table2",
        title: "APAS's tracking error under heavy tails",
        spec: spec!("table2"),
        variations: TAILS,
        claims: &[Values(
            TrackingError,
            &[
                &[157e-6, 198e-6, 261e-6, 354e-6],
                &[159e-6, 206e-6, 271e-6, 369e-6],
                &[164e-6, 198e-6, 259e-6, 353e-6],
                &[174e-6, 204e-6, 261e-6, 346e-6],
            ],
        )],
        ..FIGURE_2B
    },
    Experiment {
        name: "table3",
        title: "APAS's excess return under heavy tails; as printed, the paper's repeats Table 2",
        spec: spec!("table3"),
        variations: TAILS,
        claims: &[Values(ExcessReturn, &[])],
        ..FIGURE_2B
    },
];
