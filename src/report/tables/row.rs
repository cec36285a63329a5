//! The small tables are written a row at a time. The code that fills a row does not know whether it
//! goes to a CSV file or into a frame.

use super::TableColumn;

#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Count(u64),
    /// A number, or `None` for an empty cell.
    Number(Option<f64>),
    Text(&'a str),
}

/// A row of a table, which takes its cells from left to right.
pub trait Row {
    fn push(&mut self, cell: Cell);

    fn count(&mut self, count: u64) {
        self.push(Cell::Count(count));
    }

    fn number(&mut self, number: Option<f64>) {
        self.push(Cell::Number(number));
    }

    fn text(&mut self, text: &str) {
        self.push(Cell::Text(text));
    }

    /// Appends the cell that a block's `column` has in its `row`.
    fn column(&mut self, column: &TableColumn, row: usize) {
        match column {
            TableColumn::Counts(counts) => self.count(counts[row]),
            TableColumn::Numbers(numbers) => self.number(numbers.number(row)),
            TableColumn::Texts(texts) => self.text(texts[row]),
        }
    }
}
