//! Statistics over outcomes, computed as they stream past.

mod comparison;
mod growth;
mod highlights;
mod moments;
mod regret;
mod selection;
mod summary;
mod walk_forward;

pub use comparison::{Comparison, Difference, Gap, Standing};
pub use highlights::{Highlights, Occurrences, Ranking};
pub use regret::{Finding, Verdict};
pub use selection::{Candidate, Selector};
pub use summary::{Estimate, Summariser, Summary};
pub use walk_forward::{Performance, Strategy, walk_forward};
