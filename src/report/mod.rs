//! Writes a run's results as tables, plots, a page and terminal text, and reads them back. `job`
//! calls it for the files and `cli` for the text. `docs/reference/outputs.md` describes the files.

mod advice;
mod decision;
mod destination;
mod drawing;
mod findings;
mod folder;
pub mod manifest;
mod output;
mod page;
pub mod plots;
mod publish;
mod shown;
mod stored;
mod tables;
pub mod terminal;
mod text_table;
mod trades;
mod trials;
pub mod warnings;
pub mod words;

pub use self::advice::advice;
pub use self::decision::SelectionResult;
pub use self::destination::Destination;
pub use self::findings::write_findings;
pub use self::folder::{FolderClaim, HeldFile, RunFolder, SPEC_FILE, write_durably};
pub use self::output::{OutputFile, escape_formula};
pub use self::page::{leaders_table, listed_settings};
pub use self::publish::{Report, publish_again, watchlist, write_chart};
pub use self::shown::{ShownSettings, ShownValue};
pub use self::stored::{StoredRun, read_tables};
pub use self::tables::{
    Column, CsvBuffer, EncodedRows, Frame, FrameBuilder, Row, TableBuilder, TableWriters,
    write_block,
};
pub use self::text_table::{TableMarkup, TextTable};
pub use self::trials::{trial_tables, write_confirmation, write_stages};
