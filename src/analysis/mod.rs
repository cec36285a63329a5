//! This module computes statistics over blocks of results, for `job` to collect and `report` to
//! show. Any thread can reduce a block to a small [`Digest`]; only merging digests is serial.

mod candidate;
mod comparison;
mod confirmation;
mod digest;
mod front;
mod growth;
mod halving;
mod highlights;
mod kept;
mod luck;
mod moments;
mod regret;
mod selection;
mod sparse_baseline;
mod summariser;
mod summary;
mod survey;
mod walk_forward;

pub use self::candidate::SelectionCandidate;
pub use self::comparison::{BaselineDifference, ComparisonVerdict, MeanDifference};
pub use self::confirmation::{ConfirmedSetting, confirm};
pub use self::digest::{Digest, DigestBuilder, Watchlist};
pub use self::growth::GrowthShape;
pub use self::halving::{StageOutcome, stage_outcomes};
pub use self::highlights::{AffectedSettings, LeadersAndCounts};
pub use self::luck::Trials;
pub use self::moments::MeanEstimate;
pub use self::regret::{RegretAnalysis, RegretVerdict, SQRT_EXPONENT, allowed_gradient};
pub use self::selection::Selection;
pub use self::summariser::{PartialSetting, SeedSummariser};
pub use self::summary::{SettingSummary, SummaryColumns};
pub use self::survey::{
    AxisBins, BestCells, BinSpacing, FrontOutline, Histogram, Importance, Subject, Survey,
    Surveyor, is_error,
};
pub use self::walk_forward::{StrategyMetrics, WalkForwardStrategy, walk_forward};
