//! Statistics over blocks of results. Any thread can reduce a block to a small [`Digest`], and only
//! the merging of digests is serial.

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

pub use comparison::{Difference, Gap, Standing};
pub use digest::{Analyst, Digest, Watchlist};
pub use highlights::{Highlights, Occurrences};
pub use regret::{Finding, Verdict};
pub use selection::{Candidate, Selection};
pub use summariser::{PartialSetting, Summariser};
pub use summary::{Estimate, Summaries, Summary};
pub use walk_forward::{Performance, Strategy, walk_forward};
