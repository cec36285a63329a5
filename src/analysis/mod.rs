//! Statistics over blocks of results. Any thread can reduce a block to a small [`Digest`], and only
//! the merging of digests is serial.

mod candidate;
mod comparison;
mod digest;
mod front;
mod growth;
mod highlights;
mod kept;
mod leaders;
mod moments;
mod regret;
mod selection;
mod summariser;
mod summary;
mod walk_forward;

pub use self::candidate::Candidate;
pub use self::comparison::{Difference, Gap, Standing};
pub use self::digest::{Analyst, Digest, Watchlist};
pub use self::highlights::{Highlights, Occurrences};
pub use self::moments::Estimate;
pub use self::regret::{Finding, Verdict};
pub use self::selection::Selection;
pub use self::summariser::{PartialSetting, Summariser};
pub use self::summary::{Summaries, Summary};
pub use self::walk_forward::{Performance, Strategy, walk_forward};
