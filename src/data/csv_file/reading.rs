//! Reads one file into a panel: finds its layout and decimal mark, and then takes its rows.
//! `csv_file::read` calls it for each file.

use csv::StringRecord;
use itertools::Itertools;

use super::cells::CellReader;
use super::file::CsvFile;
use super::layout::{CsvLayout, FileRole, TableShape};
use super::panel::SeriesPanel;
use super::{CsvOptions, DecimalMark};
use crate::data::Labels;
use crate::error::Result;
use crate::limits;

impl CsvFile<'_> {
    pub fn read(
        &self,
        options: &CsvOptions,
        role: FileRole,
        labels: Option<&mut Labels>,
    ) -> Result<SeriesPanel> {
        let mut layout = CsvLayout::find(self, options, role)?;
        let mut left_out = std::mem::take(&mut layout.unused);
        let numeric = match &mut layout.shape {
            TableShape::Long { value, target, .. } => {
                [*value].into_iter().chain(*target).collect_vec()
            }
            TableShape::Wide(columns) => {
                let is_unwanted = |(_, name): &mut (usize, String)| {
                    !options.wants(name) || (role == FileRole::Target && !options.is_target(name))
                };
                left_out.extend(columns.extract_if(.., is_unwanted).map(|(_, name)| name));
                limits::check_cells(self.count_lines().saturating_sub(1), columns.len())
                    .map_err(|cause| self.fault_in_file(cause))?;
                columns.iter().map(|&(at, _)| at).collect()
            }
        };
        let advice = "set decimal = \".\" or \",\"";
        let find_decimal =
            || self.find_decimal(layout.separator, self.rows(&layout), &numeric, advice);
        let reader = CellReader::new(options, options.decimal.map_or_else(find_decimal, Ok)?);
        if self.rows(&layout).next().is_none() {
            return Err(self.fault_in_file("it has a header and no rows"));
        }
        let mut panel = match layout.shape {
            TableShape::Wide(ref columns) => {
                self.read_wide(&layout, columns, role, &reader, labels)?
            }
            TableShape::Long { ticker, value, target } => {
                self.read_long(&layout, [ticker, value], target, &reader)?
            }
        };
        panel.left_out.extend(left_out);
        panel.has_fields = layout.has_fields;
        panel.repairs.extend(self.end.get().map(|byte| {
            let name = self.path.file_name().unwrap_or_default().display();
            format!(
                "left out all of {name} from line {} on, where its first table ends",
                self.line_at(byte)
            )
        }));
        Ok(panel)
    }

    fn count_lines(&self) -> usize {
        self.text.lines().flat_map(|line| line.split('\r')).filter(|line| !line.is_empty()).count()
    }

    /// The first cell that reads in only one way settles the decimal mark. If none does and it
    /// matters, the error ends with `advice`.
    pub fn find_decimal(
        &self,
        separator: u8,
        rows: impl Iterator<Item = StringRecord>,
        numeric: &[usize],
        advice: &str,
    ) -> Result<DecimalMark> {
        let mut doubt = None;
        for row in rows {
            for cell in numeric.iter().filter_map(|&at| row.get(at)) {
                match [DecimalMark::Point, DecimalMark::Comma].map(|decimal| decimal.read(cell)) {
                    [Some(_), None] => return Ok(DecimalMark::Point),
                    [None, Some(_)] => return Ok(DecimalMark::Comma),
                    // Nobody who separates cells by commas writes a thousand as 1.000.
                    _ if separator == b',' && !cell.contains(',') => {}
                    [Some(a), Some(b)] if a != b && doubt.is_none() => {
                        let cause = format!("{cell:?} could be {a} or {b}; {advice}");
                        doubt = Some(self.fault(&row, cause));
                    }
                    _ => {}
                }
            }
        }
        doubt.map_or(Ok(DecimalMark::Point), Err)
    }
}
