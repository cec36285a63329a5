//! Implements `regretta track`, which chooses an index tracker for files of prices. `cli::main`
//! calls it, and `commands::track` builds the sweep.

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use jiff::civil::Date;
use serde_json::{Value, json};

use super::arguments::{EngineArguments, in_terms_of_flags, of_assets, one_of, with_flags};
use super::{console, run};
use crate::commands::track::{TrackOptions, absolute};
use crate::data::ValueKind;
use crate::data::csv_file::{DecimalMark, GapPolicy};
use crate::data::dates::DateOrder;
use crate::error::Result;

/// The spec keys that messages may advise setting, and that are flags in this command.
const FLAGS: [&str; 10] = [
    "values",
    "header",
    "decimal",
    "dates",
    "field",
    "missing_codes",
    "missing",
    "periods",
    "exclude",
    "to",
];

#[derive(Args)]
pub struct Arguments {
    /// CSV files, or folders with a file for each ticker; they are joined by date
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The name of the index's column, ticker or file
    #[arg(long, value_name = "NAME")]
    index: String,
    #[command(flatten)]
    options: TrackOptions,
    /// The folder for the results [default: runs/<the first file's name>]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace the results in that folder
    #[arg(long)]
    force: bool,
    #[command(flatten, next_help_heading = "Reading the files")]
    reading: ReadingArguments,
    #[command(flatten, next_help_heading = "The engine")]
    engine: EngineArguments,
}

#[derive(Args)]
struct ReadingArguments {
    /// A file that holds the index, if the assets' files do not
    #[arg(long, value_name = "FILE")]
    index_file: Option<PathBuf>,
    /// What the numbers are
    #[arg(long, default_value = "prices", value_parser = of_assets())]
    values: ValueKind,
    /// What to do about missing values; several are applied in turn [default: refuse them]
    #[arg(long, value_delimiter = ',', value_parser = one_of::<GapPolicy>())]
    missing: Vec<GapPolicy>,
    /// Codes that mean no value, such as -99.99
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true, value_name = "CODES")]
    missing_codes: Vec<String>,
    /// Read only these assets
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    columns: Vec<String>,
    /// Leave out these assets
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    exclude: Vec<String>,
    /// The first date to read, like 2024-01-31
    #[arg(long, value_name = "DATE")]
    from: Option<Date>,
    /// The last date to read
    #[arg(long, value_name = "DATE")]
    to: Option<Date>,
    /// Which of a ticker's prices to read [default: Adj Close, or else Close]
    #[arg(long, value_name = "NAME")]
    field: Option<String>,
    /// Whether the first row has names, or else the columns are named 1, 2 and so on
    #[arg(long, value_name = "BOOL")]
    header: Option<bool>,
    /// How to read a date like 01/02/2024
    #[arg(long, value_parser = one_of::<DateOrder>())]
    dates: Option<DateOrder>,
    /// The decimal mark, which is "." or ","
    #[arg(long, value_name = "MARK", hide_possible_values = true, value_parser = one_of::<DecimalMark>())]
    decimal: Option<DecimalMark>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let started = Instant::now();
    let default_out =
        || Path::new("runs").join(arguments.files[0].file_stem().unwrap_or("track".as_ref()));
    let out = &arguments.out.clone().unwrap_or_else(default_out);
    let sweep = arguments.options.sweep_of_files(&arguments.data()?.to_string());
    let mut sweep = sweep.map_err(|error| in_terms_of_flags(error, &FLAGS))?;
    sweep
        .spec
        .warnings
        .iter_mut()
        .for_each(|warning| *warning = with_flags(warning.clone(), &FLAGS));
    console::introduce(&sweep);

    let engine = arguments.engine.options();
    run::print(
        &sweep,
        out,
        &run::run_at_once(&sweep, started, out, engine, arguments.force, Default::default())?,
    );
    Ok(())
}

impl Arguments {
    /// The spec's `[data]` section. Paths are absolute, so that the spec can be run from anywhere.
    fn data(&self) -> Result<Value> {
        let ReadingArguments {
            index_file,
            values,
            missing,
            missing_codes,
            columns,
            exclude,
            from,
            to,
            field,
            header,
            dates,
            decimal,
        } = &self.reading;
        let keys = [
            ("path", json!(self.files.iter().map(|it| absolute(it)).collect::<Result<Vec<_>>>()?)),
            ("target_path", json!(index_file.as_deref().map(absolute).transpose()?)),
            ("target", json!(self.index)),
            ("values", json!(values)),
            ("missing", json!(missing)),
            ("missing_codes", json!(missing_codes)),
            ("columns", json!(columns)),
            ("exclude", json!(exclude)),
            ("from", json!(from)),
            ("to", json!(to)),
            ("field", json!(field)),
            ("header", json!(header)),
            ("dates", json!(dates)),
            ("decimal", json!(decimal)),
        ];
        Ok(keys.into_iter().filter(|(_, value)| !value.is_null() && *value != json!([])).collect())
    }
}
