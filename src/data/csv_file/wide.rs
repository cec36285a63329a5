//! Reads a file that has a column for each series into a panel. `reading` calls it.

use itertools::Itertools;

use super::cells::{CellError, CellReader, boolean};
use super::file::{CsvFile, LocatedCell, start};
use super::layout::{CsvLayout, FileRole};
use super::panel::{Series, SeriesPanel, some_of};
use crate::data::audit::{MOST_FIELDS, fields_of_one_asset};
use crate::data::{Labels, ValueKind, dates};
use crate::error::Result;

/// A column as parsed so far. A column without a single number is text, and is left out.
#[derive(Default)]
struct ParsedColumn {
    values: Vec<f64>,
    has_number: bool,
    /// Whether some cell is true or false, and was not read as a number.
    has_boolean: bool,
    first_fault: Option<(u64, String)>,
}

impl CsvFile<'_> {
    pub(super) fn read_wide(
        &self,
        layout: &CsvLayout,
        named: &[(usize, String)],
        role: FileRole,
        reader: &CellReader,
        mut labels: Option<&mut Labels>,
    ) -> Result<SeriesPanel> {
        let options = reader.options;
        let mut columns = named.iter().map(|_| ParsedColumn::default()).collect_vec();
        let target = named.iter().position(|(_, name)| options.is_target(name));
        // A file of one asset may have invalid prices in its other fields. Reading goes on past
        // them, so that the error can name the real cause.
        let may_be_one_asset = options.values == ValueKind::Prices
            && options.columns.is_empty()
            && !layout.has_fields
            && named.len() <= MOST_FIELDS;
        let (mut days, mut rows, mut fault) = (vec![Vec::new(); layout.dates.len()], 0, None);
        for row in self.rows(layout) {
            if let Err(cause) = layout.check_width(&row) {
                return Err(fault.unwrap_or_else(|| self.fault(&row, cause)));
            }
            for (days, &at) in days.iter_mut().zip(&layout.dates) {
                days.push((row[at].to_owned(), start(&row)));
            }
            rows += 1;
            for (number, ((at, name), column)) in named.iter().zip(&mut columns).enumerate() {
                let (cell, is_target) = (&row[*at], Some(number) == target);
                let read = match &mut labels {
                    Some(labels) if is_target && (cell == "-" || !reader.is_gap(cell)) => labels
                        .encode(cell, reader.decimal.read(cell))
                        .map_err(|cause| CellError { cause, is_number: true }),
                    _ => reader.read(cell),
                };
                column.has_boolean |= read.is_err() && boolean(cell).is_some();
                column.add(read, start(&row));
                if let Some((byte, cause)) =
                    column.first_fault.as_ref().filter(|_| column.has_number || is_target)
                {
                    fault.get_or_insert_with(|| {
                        self.fault_at(*byte, format!("column {name:?}: {cause}"))
                    });
                }
            }
            if fault.is_some() && !may_be_one_asset {
                break;
            }
        }

        let sound = named
            .iter()
            .zip(&columns)
            .filter(|(_, it)| may_be_one_asset && it.first_fault.is_none());
        let fields =
            fields_of_one_asset(&sound.map(|((_, name), it)| (&**name, &*it.values)).collect_vec());
        let doubt = fields.map(|names| {
            format!("{} look like the high, low and other prices of one asset", some_of(&names))
        });
        if let Some(doubt) = doubt.as_ref().filter(|_| role == FileRole::Member && target.is_none())
        {
            let advice = "set field = \"the name of its close\", or if they are assets, list them in `columns`";
            return Err(self.fault(&layout.header, format!("{doubt}; {advice}")));
        }
        fault.map_or(Ok(()), Err)?;
        let booleans = named.iter().zip(&columns).filter(|(_, it)| it.has_boolean);
        let booleans = booleans.map(|((_, name), _)| name).collect_vec();
        let mut panel = self.assemble(layout, named.iter().zip(columns), days, rows, reader)?;
        panel.warnings.extend(
            doubt.map(|doubt| {
                format!("{doubt}; to leave the others out, set exclude = their names")
            }),
        );
        if options.values == ValueKind::Features && !booleans.is_empty() {
            panel.warnings.push(format!(
                "columns of true and false are left out ({}); to read them as 1 and 0, set booleans = true",
                some_of(&booleans)
            ));
        }
        Ok(panel)
    }

    /// Builds the panel, dating each series by the nearest date column to its left.
    fn assemble<'n>(
        &self,
        layout: &CsvLayout,
        columns: impl Iterator<Item = (&'n (usize, String), ParsedColumn)>,
        days: Vec<Vec<LocatedCell>>,
        rows: usize,
        reader: &CellReader,
    ) -> Result<SeriesPanel> {
        let mut panels = (0..days.len().max(1))
            .map(|_| SeriesPanel { rows, ..SeriesPanel::default() })
            .collect_vec();
        for ((at, name), ParsedColumn { values, has_number, .. }) in columns {
            let panel =
                &mut panels[layout.dates.partition_point(|date| date < at).saturating_sub(1)];
            if has_number && name.is_empty() {
                let cause = format!(
                    "column {} has no name; name it, or remove it if it holds row numbers",
                    at + 1
                );
                return Err(self.fault(&layout.header, cause));
            } else if has_number || reader.options.is_target(name) {
                panel.series.push(Series { name: name.clone(), values });
            } else {
                panel.left_out.push(name.clone());
            }
        }
        for (panel, mut days) in panels.iter_mut().zip(days) {
            if layout.dates.len() > 1 {
                // A shorter series ends in empty cells.
                let is_used = |(row, (day, _)): (usize, &LocatedCell)| {
                    !day.is_empty() || panel.series.iter().any(|it| !it.values[row].is_nan())
                };
                let is_used = days.iter().enumerate().map(is_used).collect_vec();
                panel.keep_rows(&is_used);
                days = days
                    .into_iter()
                    .zip(is_used)
                    .filter_map(|(day, it)| it.then_some(day))
                    .collect();
            }
            let mut times = self.read_dates(&days, reader.options)?;
            let fault = |(at, cause): (usize, _)| {
                let remedy = match reader.options.values {
                    ValueKind::Features => format!(
                        "; if the dates do not order the rows, set exclude = {:?}",
                        &layout.header[layout.dates[0]]
                    ),
                    _ => String::new(),
                };
                self.fault_at(days[at].1, format!("the date {} {cause}{remedy}", days[at].0))
            };
            if dates::are_newest_first(&times).map_err(fault)? {
                times.reverse();
                panel.series.iter_mut().for_each(|series| series.values.reverse());
            }
            panel.times = Some(times);
        }
        let panels = panels.into_iter().map(|panel| (self.path, panel)).collect();
        SeriesPanel::join(panels).map_err(|cause| self.fault_in_file(cause))
    }
}

impl ParsedColumn {
    fn add(&mut self, read: Result<f64, CellError>, byte: u64) {
        self.has_number |=
            read.as_ref().map_or_else(|fault| fault.is_number, |value| !value.is_nan());
        self.values.push(read.unwrap_or_else(|fault| {
            self.first_fault.get_or_insert((byte, fault.cause));
            f64::NAN
        }));
    }
}
