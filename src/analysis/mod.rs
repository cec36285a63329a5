//! Statistics over outcomes, computed as they stream past.

mod highlights;
mod moments;
mod summary;

pub use highlights::{Highlights, Occurrences, Ranking};
pub use summary::{Estimate, Summariser, Summary};
