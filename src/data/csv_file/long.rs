//! Reads a file that has a row for each date and series into a panel. `reading` calls it.

use std::collections::HashMap;

use csv::StringRecord;
use itertools::Itertools;

use super::cells::CellReader;
use super::file::{CsvFile, LocatedCell, start};
use super::layout::CsvLayout;
use super::panel::{Series, SeriesPanel};
use crate::data::dates::RowTime;
use crate::error::Result;
use crate::limits;

impl CsvFile<'_> {
    pub(super) fn read_long(
        &self,
        layout: &CsvLayout,
        [ticker, value]: [usize; 2],
        target: Option<usize>,
        reader: &CellReader,
    ) -> Result<SeriesPanel> {
        let (date, options) = (layout.dates[0], reader.options);
        let [mut days, mut tickers, mut unwanted] = [(); 3].map(|()| CellInterner::default());
        let (mut entries, mut targets) = (Vec::new(), Vec::new());
        for row in self.rows(layout) {
            let fault = |cause| self.fault(&row, cause);
            layout.check_width(&row).map_err(fault)?;
            if let Some(at) = target {
                let read = reader.read(&row[at]);
                let read = read.map_err(|bad| {
                    fault(format!("column {:?}: {}", &layout.header[at], bad.cause))
                })?;
                targets.push((days.number(&row, date), read, start(&row)));
            }
            if row[ticker].is_empty() {
                return Err(fault("the row has no ticker".into()));
            } else if !options.wants(&row[ticker]) {
                unwanted.number(&row, ticker);
                continue;
            }
            let read = reader
                .read(&row[value])
                .map_err(|bad| fault(format!("{:?}: {}", &row[ticker], bad.cause)))?;
            entries.push((
                days.number(&row, date),
                tickers.number(&row, ticker),
                read,
                start(&row),
            ));
            limits::check_cells(days.met.len(), tickers.met.len()).map_err(fault)?;
        }

        let of_days = self.read_dates(&days.met, options)?;
        let times = of_days.iter().copied().sorted_by(RowTime::compare).dedup().collect_vec();
        let rows_of_days =
            of_days.iter().map(|day| times.partition_point(|time| time < day)).collect_vec();
        let mut series = tickers
            .met
            .into_iter()
            .map(|(name, _)| Series { name, values: vec![f64::NAN; times.len()] })
            .collect_vec();
        for (day, ticker, read, byte) in entries {
            let (Series { name, values }, row) =
                (&mut series[ticker as usize], rows_of_days[day as usize]);
            if !std::mem::replace(&mut values[row], read).is_nan() {
                return Err(self
                    .fault_at(byte, format!("the date {} is repeated for {name:?}", times[row])));
            }
        }
        if let Some(at) = target {
            let (name, mut values) = (&layout.header[at], vec![f64::NAN; times.len()]);
            for (day, read, byte) in targets.into_iter().filter(|(_, read, _)| !read.is_nan()) {
                let row = rows_of_days[day as usize];
                let earlier = std::mem::replace(&mut values[row], read);
                if !earlier.is_nan() && earlier != read {
                    let cause = format!(
                        "the target {name:?} must be the same in all rows of {}",
                        times[row]
                    );
                    return Err(self.fault_at(byte, cause));
                }
            }
            series.push(Series { name: name.into(), values });
        }
        let left_out = unwanted.met.into_iter().map(|(name, _)| name).collect();
        Ok(SeriesPanel {
            rows: times.len(),
            times: Some(times),
            series,
            left_out,
            ..SeriesPanel::default()
        })
    }
}

/// Numbers a column's distinct cells in the order in which they are met.
#[derive(Default)]
struct CellInterner {
    numbers: HashMap<String, u32>,
    met: Vec<LocatedCell>,
}

impl CellInterner {
    fn number(&mut self, row: &StringRecord, at: usize) -> u32 {
        self.numbers.get(&row[at]).copied().unwrap_or_else(|| {
            let number = self.met.len() as u32;
            self.numbers.insert(row[at].into(), number);
            self.met.push((row[at].into(), start(row)));
            number
        })
    }
}
