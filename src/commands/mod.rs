//! Does the work of the commands `bench`, `reproduce` and `track` that goes beyond one run. `cli`
//! parses their arguments and prints what they find.

pub mod bench;
pub mod falsify;
pub mod reproduce;
pub mod track;
