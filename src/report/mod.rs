//! Tables and files for people and their scripts. `docs/outputs.md` is the reference.

mod decision;
mod folder;
pub mod manifest;
mod page;
pub mod plots;
mod publish;
mod readings;
mod stored;
mod tables;
pub mod terminal;
pub mod words;

pub use decision::Decision;
pub use folder::{Anchor, Claim, Folder, Output, SPEC_FILE, write_durably};
use publish::remove_figures;
pub use publish::{publish, watchlist};
pub use readings::{Reading, Readings};
pub use stored::{Column, Frame, StoredRun, read_tables};
pub use tables::{Columns, Rows, Tables, inert, write_csv};
