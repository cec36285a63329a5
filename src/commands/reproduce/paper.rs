//! Lists the experiments of the APAS paper, by Shi, Ying and Palomar (NeurIPS 2024), with the
//! values that it reports. `catalogue` offers them to `regretta reproduce`.

use super::claim::ClaimTest::{Least, Most, Rises, Span, Standings, Values};
use super::claim::PublishedClaim as Claim;
use super::{ClaimSource, Experiment, ExperimentRun, ONCE};
use crate::analysis::ComparisonVerdict::{Higher, Lower};
use crate::learner::Metric::{ExcessReturn, TrackingError};

const FIGURE_2B: Experiment = Experiment {
    name: "fig2b",
    aliases: &[],
    title: "APAS, the baseline, against PAS with four fixed thresholds",
    spec: spec!("fig2b"),
    source: ClaimSource::Paper,
    is_search: false,
    needs_file: false,
    figure: None,
    variations: ONCE,
    claims: &[Claim(
        "APAS does relatively well, which we read as a higher excess return at the same tracking error",
        Standings(Lower),
    )],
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
            Claim(
                "tracking errors run from about 1.5e-4 to 3e-4",
                Span(TrackingError, [1.5e-4, 3e-4]),
            ),
            Claim("excess returns run from about 0.02 to 0.06", Span(ExcessReturn, [0.02, 0.06])),
            Claim(
                "APAS has a higher excess return than its rivals at the same tracking error",
                Standings(Lower),
            ),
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
        claims: &[
            Claim("PA has the lowest tracking error", Least(TrackingError, 2)),
            Claim("PA has the lowest excess return", Standings(Higher)),
        ],
        ..FIGURE_2B
    },
    Experiment {
        name: "fig4",
        aliases: &["fig5"],
        title: "Tracking error and excess return on real prices (Fig. 4 and 5)",
        spec: spec!("fig4"),
        needs_file: true,
        claims: &[
            Claim("APAS with lambda=0.1 has the highest tracking error", Most(TrackingError, 1)),
            Claim("APAS with lambda=0.1 has the highest excess return", Most(ExcessReturn, 1)),
        ],
        ..FIGURE_2B
    },
    Experiment {
        name: "table2",
        title: "APAS's tracking error under heavy tails, at lambda = 0.01, 0.05, 0.1 and 0.2",
        spec: spec!("table2"),
        variations: TAILS,
        claims: &[
            Claim("the tracking error rises with lambda", Rises(TrackingError)),
            Claim(
                "the errors with Gaussian data are 1.57e-4, 1.98e-4, 2.61e-4 and 3.54e-4",
                Values(0, TrackingError, &[1.57e-4, 1.98e-4, 2.61e-4, 3.54e-4]),
            ),
            Claim(
                "the errors with heavy-tailed returns are 1.59e-4, 2.06e-4, 2.71e-4 and 3.69e-4",
                Values(1, TrackingError, &[1.59e-4, 2.06e-4, 2.71e-4, 3.69e-4]),
            ),
            Claim(
                "the errors with heavy-tailed noise are 1.64e-4, 1.98e-4, 2.59e-4 and 3.53e-4",
                Values(2, TrackingError, &[1.64e-4, 1.98e-4, 2.59e-4, 3.53e-4]),
            ),
            Claim(
                "the errors with both heavy-tailed are 1.74e-4, 2.04e-4, 2.61e-4 and 3.46e-4",
                Values(3, TrackingError, &[1.74e-4, 2.04e-4, 2.61e-4, 3.46e-4]),
            ),
        ],
        ..FIGURE_2B
    },
    Experiment {
        name: "table3",
        title: "APAS's excess return under heavy tails, at lambda = 0.01, 0.05, 0.1 and 0.2",
        spec: spec!("table3"),
        variations: TAILS,
        claims: &[
            Claim(
                "the excess returns with Gaussian data are as in Table 2, which must be a misprint",
                Values(0, ExcessReturn, &[]),
            ),
            Claim(
                "those with heavy-tailed returns are as in Table 2 too",
                Values(1, ExcessReturn, &[]),
            ),
            Claim(
                "those with heavy-tailed noise are as in Table 2 too",
                Values(2, ExcessReturn, &[]),
            ),
            Claim(
                "those with both heavy-tailed are as in Table 2 too",
                Values(3, ExcessReturn, &[]),
            ),
        ],
        ..FIGURE_2B
    },
];
