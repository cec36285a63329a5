//! Gets a finished run's survey back, for `regretta report`. Under `keep` the run stored it, and
//! otherwise it is made again from the table of all settings, a piece at a time.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use itertools::Itertools;

use super::parquet::ParquetTable;
use super::{ALTERED, ReadError, StoredRun};
use crate::analysis::{Subject, Survey, Surveyor};
use crate::error::{Error, Result};
use crate::learner::MetricColumns;
use crate::report::findings::decode_survey;
use crate::report::{Column, OutputFile};
use crate::values::Values;

/// The number of rows of a CSV file that are surveyed at a time.
const PIECE: usize = 1 << 15;

/// Some rows of a table, as the numbers in each of the columns that were asked for.
type Piece = Vec<Vec<f64>>;

impl StoredRun {
    /// A survey that has as many of `subjects` as the folder can give.
    pub fn survey(&self, subjects: &BTreeSet<Subject>) -> Result<Survey> {
        let survey = match self.spec.keep() {
            None if !subjects.is_empty() && self.spec.halving.is_none() => {
                let path = self.path_of(self.totals());
                self.survey_again(&path, subjects)
                    .map_err(|cause| Error::unreadable(&path, cause))?
            }
            Some(_) if self.files().contains(&OutputFile::Survey) => {
                let path = self.path_of(OutputFile::Survey);
                let bytes = fs::read(&path).map_err(|cause| Error::unreadable(&path, cause))?;
                decode_survey(&bytes).map_err(|cause| Error::unreadable(&path, cause))?
            }
            _ => Survey::default(),
        };
        Ok(survey.without_gaps(&self.spec))
    }

    fn survey_again(&self, path: &Path, subjects: &BTreeSet<Subject>) -> Result<Survey, ReadError> {
        let (suffix, sign_of_divergence) = match self.totals() {
            OutputFile::Summary => ("_mean", "diverged"),
            _ => ("", "diverged_round"),
        };
        let metrics = subjects.iter().flat_map(Subject::metrics).copied().unique().collect_vec();
        let names = metrics.iter().map(|metric| format!("{metric}{suffix}"));
        let names = names.chain(["setting", sign_of_divergence].map(String::from)).collect_vec();

        let (surveyor, mut survey) = (Surveyor::new(&self.spec, subjects), Survey::default());
        let mut add = |piece: Piece| {
            let [means @ .., numbers, diverged] = &piece[..] else {
                unreachable!("they are named")
            };
            let settings =
                (survey.settings..self.spec.settings.len()).take(numbers.len()).collect_vec();
            if !settings.iter().map(|&setting| setting as f64).eq(numbers.iter().copied()) {
                return Err(format!("its settings are not numbered in order, {ALTERED}").into());
            }
            let mut columns = MetricColumns::default();
            metrics
                .iter()
                .zip(means)
                .for_each(|(&it, means)| columns[it] = Values::Each(means.clone()));
            let diverged = diverged.iter().map(|&sign| u32::from(sign > 0.0)).collect();
            survey.merge(surveyor.survey(&settings, &columns, &diverged));
            Ok(())
        };
        let read = if ParquetTable::is_at(path) { read_parquet } else { read_csv };
        read(path, &names, &mut add)?;
        match survey.settings == self.spec.settings.len() {
            true => Ok(survey),
            false => Err(format!("it lacks the last settings, {ALTERED}").into()),
        }
    }
}

type AddPiece<'a> = &'a mut dyn FnMut(Piece) -> Result<(), ReadError>;

fn no_column(name: &str) -> String {
    format!("it has no column {name}, {ALTERED}")
}

fn read_parquet(path: &Path, names: &[String], add: AddPiece) -> Result<(), ReadError> {
    let table = ParquetTable::open(path)?;
    (0..table.groups()).try_for_each(|group| {
        let columns = table.read(group..group + 1, usize::MAX)?;
        let numbers = |name: &String| match columns.iter().find(|(own, _)| own == name) {
            Some((_, Column::Numbers(numbers))) => Ok(numbers.clone()),
            Some((_, Column::Counts(counts))) => Ok(counts.iter().map(|&it| it as f64).collect()),
            _ => Err(no_column(name)),
        };
        add(names.iter().map(numbers).try_collect()?)
    })
}

fn read_csv(path: &Path, names: &[String], add: AddPiece) -> Result<(), ReadError> {
    let mut reader = csv::Reader::from_path(path)?;
    let header = reader.headers()?;
    let place =
        |name: &String| header.iter().position(|own| own == name).ok_or_else(|| no_column(name));
    let places: Vec<usize> = names.iter().map(place).try_collect()?;
    let mut row = csv::StringRecord::new();
    while !reader.is_done() {
        let mut piece = vec![Vec::new(); names.len()];
        while piece[0].len() < PIECE && reader.read_record(&mut row)? {
            for (column, &place) in piece.iter_mut().zip(&places) {
                column.push(if row[place].is_empty() { f64::NAN } else { row[place].parse()? });
            }
        }
        add(piece)?;
    }
    Ok(())
}
