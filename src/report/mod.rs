//! Tables and files for people and their scripts. `docs/outputs.md` is the reference.

mod decision;
mod description;
mod folder;
mod frames;
pub mod manifest;
mod page;
mod plots;
mod publish;
mod sheet;
mod stored;
mod tables;
pub mod terminal;
pub mod timings;
pub mod words;

pub use decision::Decision;
pub use folder::{Folder, Output, SPEC_FILE, write_durably};
pub use frames::{Column, Frame, read_tables};
pub use publish::{publish, remove_figures};
pub use sheet::{Cells, inert};
pub use stored::StoredRun;
pub use tables::{Columns, Tables};
