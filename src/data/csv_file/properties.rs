//! Tests that any table reads back the same from any spelling, and that no bytes cause a panic.

use jiff::ToSpan;
use jiff::civil::{Date, date};
use proptest::prelude::*;
use proptest::sample::select;

use super::tests::{CLEAN, parse, read_files};
use super::*;
use crate::data::ValueKind;
use crate::testing::seeded;

const NAMES: [&str; 4] = ["AAA", "BRK.B", "C, Inc", "INDEX"];
const DATE_PATTERNS: [&str; 10] = [
    "%Y-%m-%d",
    "%Y%m%d",
    "%Y-%m-%d 00:00:00-05:00",
    "%Y/%m/%d",
    "%d/%m/%Y",
    "%-m/%-d/%y",
    "%d.%m.%Y",
    "%d-%b-%y",
    "%B %-d, %Y",
    "%m/%d/%Y 4:00 PM",
];

#[derive(Clone, Copy, Debug)]
enum FileStyle {
    Wide,
    Stacked { has_tickers_first: bool },
    Long,
    FileEach,
}

#[derive(Clone, Debug)]
struct FileSpelling {
    form: FileStyle,
    separator: u8,
    /// The decimal mark, the thousands mark and the currency sign.
    marks: [&'static str; 3],
    date_pattern: &'static str,
    is_newest_first: bool,
    has_title: bool,
    line_end: &'static str,
}

fn spellings() -> impl Strategy<Value = FileSpelling> {
    let stacked = [true, false].map(|has_tickers_first| FileStyle::Stacked { has_tickers_first });
    let forms =
        select([&[FileStyle::Wide, FileStyle::Long, FileStyle::FileEach][..], &stacked].concat());
    let marks = select(vec![
        [".", "", ""],
        [".", ",", "$"],
        [",", "", ""],
        [",", ".", "€"],
        [".", "'", ""],
        [",", " ", ""],
    ]);
    let parts = (
        forms,
        select(&b",;\t|"[..]),
        marks,
        select(&DATE_PATTERNS[..]),
        any::<[bool; 2]>(),
        select(&["\n", "\r\n", "\r"][..]),
    );
    parts.prop_map(
        |(form, separator, marks, date_pattern, [is_newest_first, has_title], line_end)| {
            FileSpelling {
                form,
                separator,
                marks,
                date_pattern,
                is_newest_first,
                has_title,
                line_end,
            }
        },
    )
}

impl FileSpelling {
    /// Writes `cents`, which has a row for each day, as named files. The first day is the 28th,
    /// which cannot be taken for a month.
    fn files(&self, cents: &[[u32; 4]]) -> Vec<(String, String)> {
        let days = date(2023, 12, 28).series(1.day());
        let mut rows = days
            .zip(cents)
            .map(|(day, cents)| (self.date(day), cents.map(|cents| self.price(cents))))
            .collect_vec();
        if self.is_newest_first {
            rows.reverse();
        }
        let cells = |cells: &[&str]| cells.iter().map(|&cell| cell.to_owned()).collect_vec();
        let records = match self.form {
            FileStyle::Wide => {
                let body = rows
                    .iter()
                    .map(|(day, prices)| [std::slice::from_ref(day), &prices[..]].concat());
                [cells(&[&["Date"], &NAMES[..]].concat())].into_iter().chain(body).collect()
            }
            FileStyle::Stacked { has_tickers_first } => {
                let fields = cells(&[&["Price"][..], &["Close"; 4], &["Adj Close"; 4]].concat());
                let tickers = cells(&[&["Ticker"][..], &NAMES, &NAMES].concat());
                let header = if has_tickers_first { [tickers, fields] } else { [fields, tickers] };
                let body = rows
                    .iter()
                    .map(|(day, prices)| [&[day.clone()][..], &cells(&["1"; 4]), prices].concat());
                header
                    .into_iter()
                    .chain([cells(&[&["Date"][..], &[""; 8]].concat())])
                    .chain(body)
                    .collect()
            }
            FileStyle::Long => {
                let body = NAMES
                    .iter()
                    .enumerate()
                    .cartesian_product(&rows)
                    .map(|((at, name), (day, prices))| cells(&[name, day, "7", &prices[at]]));
                [cells(&["Symbol", "Date", "Volume", "Close"])].into_iter().chain(body).collect()
            }
            FileStyle::FileEach => {
                let file = |(at, name): (usize, &&str)| {
                    let body = rows.iter().map(|(day, prices)| cells(&[day, "1", &prices[at]]));
                    (
                        format!("{name}.csv"),
                        self.text(
                            [cells(&["Date", "Open", "Close"])].into_iter().chain(body).collect(),
                        ),
                    )
                };
                return NAMES.iter().enumerate().map(file).collect();
            }
        };
        vec![("data.csv".into(), self.text(records))]
    }

    fn text(&self, records: Vec<Vec<String>>) -> String {
        let mut writer =
            csv::WriterBuilder::new().delimiter(self.separator).from_writer(Vec::new());
        records.iter().for_each(|record| writer.write_record(record).unwrap());
        let title = if self.has_title { "Closing prices\n\n" } else { "" };
        format!("{title}{}", String::from_utf8(writer.into_inner().unwrap()).unwrap())
            .replace('\n', self.line_end)
    }

    fn date(&self, day: Date) -> String {
        day.strftime(self.date_pattern).to_string()
    }

    fn price(&self, cents: u32) -> String {
        let ([decimal, thousands, currency], whole) = (self.marks, (cents / 100).to_string());
        let groups = whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(thousands);
        format!("{currency}{groups}{decimal}{:02}", cents % 100)
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn any_table_reads_back_the_same_from_any_spelling(
        cents in prop::collection::vec(prop::array::uniform4(1..200_000_000u32), 2..40),
        spelling in spellings(),
    ) {
        let files = spelling.files(&cents);
        let table = read_files(&files, &CsvOptions::new("INDEX", ValueKind::Prices)).map_err(TestCaseError::fail)?.table;
        prop_assert_eq!(table.names(), &NAMES[..3]);
        prop_assert_eq!(table.calendar().text(0), "2023-12-29");
        let change = |[a, b]: [u32; 2]| (f64::from(b) / 100.0) / (f64::from(a) / 100.0) - 1.0;
        let expected = cents.array_windows().flat_map(|[a, b]| (0..4).map(|at| change([a[at], b[at]])));
        prop_assert!(table.iter().flat_map(|(x, y)| [x[0], x[1], x[2], y]).eq(expected));
    }

    #[test]
    fn damaged_files_are_read_or_refused(
        spelling in spellings(),
        damage in prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![any::<u8>(), select(&b",;\n\r\" -.:/1"[..])], any::<bool>()), 1..6),
        gaps in prop::sample::subsequence(vec![GapPolicy::Hold, GapPolicy::DropAsset, GapPolicy::DropRound], 0..=2),
    ) {
        let mut files = spelling.files(&[[1000, 2000, 300_000, 400]; 3]).into_iter().map(|(name, text)| (name, text.into_bytes())).collect_vec();
        for (index, byte, is_cut) in damage {
            let bytes = &mut files[0].1;
            let at = index.index(bytes.len());
            bytes[at] = byte;
            bytes.truncate(if is_cut && byte % 4 == 0 { at + 1 } else { usize::MAX });
        }
        if let Ok(reading) = read_files(&files, &CsvOptions { missing: gaps, ..CsvOptions::new("INDEX", ValueKind::Prices) }) {
            prop_assert!(reading.table.values().all(f64::is_finite));
        }
    }

    #[test]
    fn any_bytes_after_a_header_are_read_or_refused(cut in 0..CLEAN.len(), bytes in prop::collection::vec(any::<u8>(), 0..60)) {
        match parse([&CLEAN.as_bytes()[..cut], &bytes].concat(), ValueKind::Prices) {
            Ok(table) => prop_assert!(table.values().all(f64::is_finite)),
            Err(message) => prop_assert!(message.starts_with("data.csv:")),
        }
    }
}
