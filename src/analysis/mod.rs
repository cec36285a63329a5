//! Statistics over outcomes, computed as they stream past.

mod growth;
mod highlights;
mod moments;
mod regret;
mod summary;

pub use highlights::{Highlights, Occurrences, Ranking};
pub use regret::{Finding, Verdict};
pub use summary::{Estimate, Summariser, Summary};
