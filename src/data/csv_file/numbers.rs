//! Parses numbers as spreadsheets write them: with thousands marks, currency signs or a percent
//! sign. `cells` reads values with it, and `header` and `layout` use it to tell data from names.

use crate::named::named_enum;

named_enum! {
    /// The decimal mark. The other of the two may mark thousands.
    pub enum DecimalMark {
        Point = ".",
        Comma = ",",
    }
}

const CURRENCY_SIGNS: [char; 5] = ['$', '€', '£', '¥', '₹'];
const THOUSANDS_MARKS: [char; 7] = ['.', ',', ' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// Whether a cell is a number under either decimal mark.
pub fn is_number(cell: &str) -> bool {
    [DecimalMark::Point, DecimalMark::Comma].into_iter().any(|decimal| decimal.read(cell).is_some())
}

impl DecimalMark {
    /// The finite number in a cell, if there is one.
    pub fn read(self, cell: &str) -> Option<f64> {
        let plain = if self == Self::Point { cell.parse().ok() } else { None };
        plain.or_else(|| self.read_formatted(cell)).filter(|number: &f64| number.is_finite())
    }

    fn read_formatted(self, cell: &str) -> Option<f64> {
        // As an exponent, the percent sign gives the same bits as the fraction written out.
        let (cell, exponent) = cell.strip_suffix('%').map_or((cell, ""), |rest| (rest, "e-2"));
        let cell = cell.replace(CURRENCY_SIGNS, "").replace('−', "-");
        let cell = cell.trim();
        let (whole, fraction) =
            cell.split_once(if self == Self::Point { '.' } else { ',' }).unwrap_or((cell, ""));

        let groups: Vec<&str> = whole.split(THOUSANDS_MARKS).collect();
        if let [first, rest @ ..] = &groups[..]
            && !rest.is_empty()
        {
            let leading = first.trim_start_matches(['-', '+']);
            if !(1..=3).contains(&leading.len())
                || leading.starts_with('0')
                || rest.iter().any(|group| group.len() != 3)
            {
                return None;
            }
        }
        let point = if fraction.is_empty() { "" } else { "." };
        format!("{}{point}{fraction}{exponent}", groups.concat()).parse().ok()
    }
}
