//! Tables and files for people and their scripts. `docs/outputs.md` is the reference.

mod folder;
pub mod manifest;
mod sheet;
mod tables;
pub mod terminal;
pub mod timings;

pub use folder::Folder;
pub use tables::Tables;
