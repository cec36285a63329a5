//! Does the work of each command that goes beyond one run. `cli` parses their arguments and prints
//! what they find, and the Python package calls the same code.

pub mod bench;
pub mod falsify;
pub mod reproduce;
pub mod rules;
pub mod track;
pub mod verify;
