//! Sets what the user holds beside the data's assets. `Sweep` does so before a run, so that a faulty
//! file costs none, and `report::trades` lists the trades from there.

use std::path::Path;

use itertools::Itertools;
use jiff::civil::DateTime;
use ndarray::Array1;

use crate::data::Source;
use crate::data::audit::listed;
use crate::data::csv_file::Holdings;
use crate::error::{Error, Result};

/// The user's portfolio at the close of the data's last round.
#[derive(Debug)]
pub struct CurrentPortfolio {
    /// The weight of each of the data's assets.
    pub weights: Array1<f64>,
    /// The holdings that the data lack, with their weights.
    pub unpriced: Vec<(String, f64)>,
    /// What all of it is worth, if the file has amounts.
    pub worth: Option<f64>,
    /// The date from which the file's weights have drifted, if that is before the last.
    pub drifted_since: Option<String>,
}

impl CurrentPortfolio {
    pub fn read(path: &Path, source: &Source) -> Result<Self> {
        let (Holdings { weights: held, worth, as_of }, names) =
            (Holdings::read(path)?, source.names());
        let mut current = Self {
            weights: Array1::zeros(names.len()),
            unpriced: Vec::new(),
            worth,
            drifted_since: None,
        };
        for (name, weight) in held.into_iter().filter(|&(_, weight)| weight != 0.0) {
            let exact = names.iter().position(|own| *own == name);
            match exact.or_else(|| names.iter().position(|own| own.eq_ignore_ascii_case(&name))) {
                Some(asset) => current.weights[asset] += weight,
                None if name.eq_ignore_ascii_case("cash") => {}
                None => current.unpriced.push((name, weight)),
            }
        }
        let drifted = as_of.map_or(Ok(()), |date| current.drift(source, date));
        drifted.map_err(|cause| Error::Input(format!("{}: {cause}", path.display())))?;
        Ok(current)
    }

    /// Lets weights that were bought at the close of `date` move with the prices since. Whatever has
    /// no prices keeps its value.
    fn drift(&mut self, source: &Source, date: DateTime) -> Result<(), String> {
        let calendar = source.calendar();
        let (Source::Table(table), Ok(bought)) = (source, calendar.0.binary_search(&date)) else {
            return Err(format!(
                "its weights were bought on {}, and no round of the data ends then; to take them as \
                 today's, remove the column as_of",
                date.date()
            ));
        };
        for (x, _) in table.iter().skip(bought + 1) {
            let growth = 1.0 + self.weights.dot(&x);
            self.weights *= &((1.0 + &x) / growth);
            self.unpriced.iter_mut().for_each(|(_, weight)| *weight /= growth);
            self.drifted_since.get_or_insert_with(|| calendar.text(bought as u32));
        }
        Ok(())
    }

    pub fn warning(&self) -> Option<String> {
        let names = self.unpriced.iter().map(|(name, _)| name).unique();
        Some(format!(
            "you hold {}, which the prices lack, so trades.csv sells all of it; if it goes by another \
             name there, correct the file of holdings",
            listed(names.map(|name| format!("{name:?}")))?
        ))
    }
}
