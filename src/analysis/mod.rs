//! Statistics over outcomes, computed as they stream past.

mod comparison;
mod growth;
mod highlights;
mod moments;
mod regret;
mod summary;

pub use comparison::{Comparison, Difference, Gap, Standing};
pub use highlights::{Highlights, Occurrences, Ranking};
pub use regret::{Finding, Verdict};
pub use summary::{Estimate, Summariser, Summary};
