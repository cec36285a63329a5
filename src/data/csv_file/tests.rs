//! Tests the CSV reader on example files: their layouts, gaps and error messages.

use ndarray::array;

use super::*;
use crate::data::ValueKind;
use crate::data::dates::DateOrder;

pub(super) const CLEAN: &str =
    "Date,A,INDEX,B\n2024-01-08,10,100,4\n2024-01-09,15,125,2\n2024-01-10,30,250,3\n";

/// Reads a folder of these files. An error loses the folder's name.
pub(super) fn read_files(
    files: &[(impl AsRef<Path>, impl AsRef<[u8]>)],
    options: &CsvOptions,
) -> Result<CsvData, String> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    let path =
        if let [(name, _)] = files { folder.path().join(name) } else { folder.path().into() };
    let own = Some(folder.path().join("own.csv")).filter(|path| path.exists());
    let prefix = folder.path().join("").display().to_string();
    read(&[path], own.as_deref(), options, None)
        .map_err(|error| error.to_string().replace(&prefix, ""))
}

pub fn read_case(path: PathBuf, target: &str, values: ValueKind) -> Table {
    read(&[path], None, &CsvOptions::new(target, values), None).unwrap().table
}

fn parse_with(bytes: impl AsRef<[u8]>, options: &CsvOptions) -> Result<Table, String> {
    read_files(&[("data.csv", bytes)], options).map(|reading| reading.table)
}

pub(super) fn parse(bytes: impl AsRef<[u8]>, values: ValueKind) -> Result<Table, String> {
    parse_with(bytes, &CsvOptions::new("INDEX", values))
}

fn prices() -> CsvOptions {
    CsvOptions::new("INDEX", ValueKind::Prices)
}

#[test]
fn prices_become_simple_returns_dated_by_their_ends() {
    let CsvData { table, summary, .. } = read_files(&[("data.csv", CLEAN)], &prices()).unwrap();
    assert_eq!(table.features(), array![[0.5, -0.5], [1.0, 0.5]]);
    assert_eq!(
        (table.targets(), table.calendar().text(0)),
        (array![0.25, 1.0].view(), "2024-01-09".into())
    );
    assert_eq!(summary, "3 rows of prices, 2 assets and INDEX, 2024-01-08 to 2024-01-10");
}

#[test]
fn features_are_taken_as_they_are() {
    let table = parse("INDEX,x\n-4,20240131\n", ValueKind::Features).unwrap();
    assert_eq!((table.features()[[0, 0]], table.targets()[0]), (20_240_131.0, -4.0));
}

#[test]
fn returns_percents_and_relatives_are_the_same() {
    let spellings = [
        ("A,INDEX\n-0.25,0.5", ValueKind::Returns),
        ("A;INDEX\n−25,0%;50 %", ValueKind::Returns),
        ("A,INDEX\n-25,50%", ValueKind::Percent),
        ("A,INDEX\n0.75,1.5", ValueKind::Relatives),
    ];
    for (text, values) in spellings {
        assert!(parse(text, values).unwrap().values().eq([-0.25, 0.5]), "{text}");
    }
    assert!(parse("A,INDEX\n-0.7,1.1", ValueKind::Percent).unwrap().values().eq([-0.007, 0.011]));
}

#[test]
fn the_ways_a_file_is_saved_change_nothing() {
    let spellings: [Vec<u8>; _] = [
        CLEAN.replace(',', " , ").into(),
        format!("\n{CLEAN},,,\n\n").into(),
        CLEAN.replace("Date", "").into(),
        CLEAN.replace("2024-01-", "202401").replace("Date", "Tag").into(),
        CLEAN.replace('\n', ",\n").into(),
        CLEAN.to_lowercase().into(),
        format!("Prices, daily\nsep=,\nBenchmark,INDEX\n\n{CLEAN}").into(),
        "Date,A,INDEX,B\n45299,10,100,4\n45300,15,125,2\n45301,30,250,3".into(),
        "Tag;A;INDEX;B\n08.01.2024;10,0;1.000 €;0,4e1\n09.01.2024;15;1.250,00 €;2\n10.01.2024;30;2 500;3".into(),
        "Date,A,INDEX,B\n\"Jan 10, 2024\",$30.00,\"2,500\",3\n\"Jan 9, 2024\",$15,\"1,250\",2\n\"Jan 8, 2024\",$10,1000,4".into(),
        CLEAN.bytes().map(|byte| if byte == b'B' { 0xe9 } else { byte }).collect(),
    ];
    for bytes in spellings {
        let table = parse(&bytes, ValueKind::Prices).unwrap().with_names(["A", "B"]).unwrap();
        assert_eq!(
            table,
            parse(CLEAN, ValueKind::Prices).unwrap(),
            "{}",
            String::from_utf8_lossy(&bytes)
        );
    }
}

#[test]
fn faults_are_named_with_their_line() {
    let cases = [
        ("INDEX", "INDX", "data.csv:1: no column is named \"INDEX\"; the nearest name is \"INDX\""),
        (",B", ",A", "data.csv: two columns are named \"A\""),
        (",A", ",", "data.csv:1: column 2 has no name"),
        (",2\n", "\n", "data.csv:3: only 3 cells under a header of 4"),
        (",15,", ",\"1,500\",", "data.csv:3: \"1,500\" could be 1500 or 1.5; set decimal"),
        (",15,", ",5%,", "data.csv:3: column \"A\": 5% is not a positive price"),
        (",10,", ",ten,", "data.csv:2: column \"A\": \"ten\" is not a finite number"),
        (",15,", ",1e13,", "data.csv:3: column \"A\": 1e13 is beyond"),
        (",15,", ",0,", "data.csv:3: column \"A\": 0 is not a positive price"),
        (",15,", ",1,500,", "data.csv:3: 5 cells under a header of 4"),
        ("01-10", "01-09", "data.csv:4: the date 2024-01-09 is repeated"),
        ("01-10", "01-01", "data.csv:4: the date 2024-01-01 is out of order"),
        ("2024-01-10", "1/10/2024", "data.csv:4: \"1/10/2024\" is not a date"),
    ];
    for ending in ["\n", "\r\n", "\r"] {
        for (good, bad, cause) in cases {
            let message = parse(CLEAN.replace(good, bad).replace('\n', ending), ValueKind::Prices)
                .unwrap_err();
            assert!(message.starts_with(cause), "{ending:?}: {message}");
        }
    }
    let message = parse("A,INDEX\n\n\n0.01,-1.5\n", ValueKind::Returns).unwrap_err();
    assert!(message.starts_with("data.csv:4:") && message.contains("percent"), "{message}");
    let message =
        parse("date,ticker,close\n2024-01-08,A,1\n2024-01-08,A,2", ValueKind::Prices).unwrap_err();
    assert_eq!(message, "data.csv:3: the date 2024-01-08 is repeated for \"A\"");
}

#[test]
fn what_reads_in_two_ways_is_refused_unless_it_is_settled() {
    let read = |decimal| {
        let options = CsvOptions { decimal, ..CsvOptions::new("INDEX", ValueKind::Features) };
        parse_with("A;INDEX\n1.015;2\n", &options).map(|table| table.features()[[0, 0]])
    };
    assert!(read(None).unwrap_err().contains("could be 1.015 or 1015; set decimal"));
    assert_eq!(
        [DecimalMark::Point, DecimalMark::Comma].map(|decimal| read(Some(decimal)).unwrap()),
        [1.015, 1015.0]
    );
    let mixed = parse("A;INDEX\n1,5;2.5\n", ValueKind::Features).unwrap_err();
    assert!(mixed.contains("\"2.5\" does not have the file's decimal mark"), "{mixed}");

    let read = |dates| {
        let text = "Date,A,INDEX\n01/01/24,1,1\n01/02/24,2,2\n";
        parse_with(text, &CsvOptions { dates, ..prices() }).map(|table| table.calendar().text(0))
    };
    assert!(
        read(None)
            .unwrap_err()
            .starts_with("data.csv:3: \"01/02/24\" could be 2024-02-01 or 2024-01-02; set dates")
    );
    assert_eq!(
        [DateOrder::DayFirst, DateOrder::MonthFirst].map(|order| read(Some(order)).unwrap()),
        ["2024-02-01", "2024-01-02"]
    );
}

#[test]
fn columns_and_dates_are_chosen_and_what_is_left_out_is_said() {
    let text = "Date,A,B,C,Note,Void,INDEX\n2024-01-08,1,0,1,x,,1\n2024-01-09,2,0,1,y,,1\n2024-01-10,6,0,1,z,,1\n2024-01-11,,0,1,z,,1";
    let [from, to] = ["2024-01-09", "2024-01-10"].map(|date| date.parse().ok());
    let options = CsvOptions { exclude: vec!["b".into()], from, to, ..prices() };
    let CsvData { table, summary, .. } = read_files(&[("data.csv", text)], &options).unwrap();
    assert_eq!(table.features(), array![[2.0, 0.0]]);
    assert_eq!(
        summary,
        "2 rows of prices, 2 assets and INDEX, 2024-01-09 to 2024-01-10; left out Note, Void, B"
    );
    let only =
        |name: &str| parse_with(text, &CsvOptions { columns: vec![name.into()], ..prices() });
    assert_eq!(only("C").unwrap().names(), ["C"]);
    assert!(only("CC").unwrap_err().contains("the nearest name is \"C\""));
}

#[test]
fn gaps_are_refused_until_a_remedy_is_chosen() {
    let read = |cells: [&str; 3], gaps: &[GapPolicy]| {
        let [a, b, c] = cells;
        let text =
            format!("Date,A,B,INDEX\n2024-01-08,{a},1,1\n2024-01-09,{b},2,1\n2024-01-10,{c},3,1");
        let options =
            CsvOptions { missing: gaps.into(), missing_codes: vec!["-99.99".into()], ..prices() };
        parse_with(text, &options).map(|table| table.features().to_owned())
    };
    for gap in ["", "NA", "#N/A", "null", "-99.990"] {
        let cells = ["10", gap, "20"];
        let message = read(cells, &[]).unwrap_err();
        assert!(message.contains("\"A\" has no value on 2024-01-09; set missing = \"drop-asset\", \"drop-round\" or \"hold\""));
        assert_eq!(read(cells, &[GapPolicy::Hold]).unwrap(), array![[0.0, 1.0], [1.0, 0.5]]);
        assert_eq!(read(cells, &[GapPolicy::DropAsset]).unwrap(), array![[1.0], [0.5]]);
        assert_eq!(read(cells, &[GapPolicy::DropRound]).unwrap(), array![[1.0, 2.0]]);
    }
    let listed_late = ["", "10", "20"];
    assert!(read(listed_late, &[GapPolicy::Hold]).unwrap_err().contains("no earlier one to hold"));
    assert_eq!(
        read(listed_late, &[GapPolicy::Hold, GapPolicy::DropAsset]).unwrap(),
        array![[1.0], [0.5]]
    );
}

#[test]
fn what_is_no_asset_is_not_taken_for_one() {
    let rows = |row: fn(u32) -> String| (1..=6).map(row).join("\n");
    let files = [
        format!("No,Date,A,INDEX\n{}", rows(|day| format!("{day},2024-01-0{day},7,9"))),
        format!(",Date,A,INDEX\n{}", rows(|day| format!("{},2024-01-0{day},7,9", day - 1))),
        format!(
            ",A.Close,A.Volume,A.Adjusted,INDEX.Close\n{}",
            rows(|day| format!("2024-01-0{day},{day},{day},7,9"))
        ),
        format!(",A,INDEX\n{}", rows(|month| format!("20240{month},7,9"))),
        format!("Date,A,INDEX\n2023-12-25,,\n{}", rows(|day| format!("2024-01-0{day},7,9"))),
    ];
    for text in files {
        let table = parse(&text, ValueKind::Prices).unwrap();
        assert!(table.names() == ["A"] && table.values().eq([0.0; 10]), "{text}");
        assert!(table.calendar().text(0).starts_with("2024-0"), "{text}");
    }
    let table = parse("time,INDEX\n30,1\n20,2", ValueKind::Features).unwrap();
    assert_eq!(table.features(), array![[30.0], [20.0]]);
}

#[test]
fn a_price_held_to_the_end_is_warned_of_and_the_targets_is_refused() {
    let read = |last_row: &str| {
        let options = CsvOptions { missing: vec![GapPolicy::Hold], ..prices() };
        read_files(&[("data.csv", format!("{CLEAN}2024-01-11,{last_row}"))], &options)
    };
    let CsvData { summary, warnings, .. } = read(",1,1").unwrap();
    assert!(summary.ends_with("prices held: A × 1") && warnings[0].contains("last row for A"));
    assert!(read("1,,1").unwrap_err().contains("the target ends there"));
}

#[test]
fn files_are_joined_by_date_and_the_index_may_have_its_own() {
    let files = [
        (
            "A.csv",
            "Date,Open,Close,Adj Close\n2024-01-08,1,1,10\n2024-01-09,1,1,15\n2024-01-10,1,1,30",
        ),
        (
            "B.CSV",
            "Date,Close/Last\n1/31/2024 16:00:00,$9\n1/10/2024 16:00:00,$3\n1/9/2024 16:00:00,$2\n1/8/2024 16:00:00,$4",
        ),
        ("own.csv", "observation_date,SP500\n2024-01-08,100\n2024-01-09,125\n2024-01-10,250"),
        ("notes.md", "Not a table."),
    ];
    assert!(
        read_files(&files, &prices()).unwrap_err().contains("\"A\" has no value on 2024-01-31")
    );
    let table = read_files(&files, &CsvOptions { missing: vec![GapPolicy::DropRound], ..prices() })
        .unwrap()
        .table;
    assert_eq!(table, parse(CLEAN, ValueKind::Prices).unwrap());
}

#[test]
fn files_with_no_round_are_refused() {
    for text in ["", "A,INDEX\n", "A,INDEX\n1,2\n", "Date,INDEX\n2024-01-08,1\n2024-01-09,2\n"] {
        assert!(parse(text, ValueKind::Prices).is_err(), "{text:?}");
    }
}

/// Neither file is large, but their tables would be.
#[test]
fn a_table_past_the_limit_is_refused_before_it_is_made() {
    let wide = format!(
        "INDEX,{}\n{}",
        (0..8000).map(|at| format!("x{at}")).join(","),
        "1\n".repeat(13_000)
    );
    let long = (0..10_002).map(|at| format!("{},x{at},1", 30_000 + at)).join("\n");
    for text in [wide, format!("date,ticker,close\n{long}")] {
        assert!(parse(text, ValueKind::Prices).unwrap_err().contains("cells are past the limit"));
    }
}

#[test]
fn true_and_false_are_read_on_request_and_otherwise_warned_of() {
    let files = [("data.csv", "a,garden,INDEX\n2,True,5\n3,FALSE,6\n")];
    let options = CsvOptions::new("INDEX", ValueKind::Features);
    let plain = read_files(&files, &options).unwrap();
    assert_eq!(plain.table.features(), array![[2.0], [3.0]]);
    assert!(plain.warnings[0].contains("(garden); to read them as 1 and 0, set booleans = true"));

    let asked = read_files(&files, &CsvOptions { booleans: true, ..options }).unwrap();
    assert_eq!(asked.table.features(), array![[2.0, 1.0], [3.0, 0.0]]);
    assert!(asked.warnings.is_empty());
}

#[test]
fn dates_that_do_not_order_the_rows_can_be_excluded() {
    let text = "a,signup,INDEX\n1,2024-03-01,5\n2,2024-01-01,6\n3,2024-02-01,7\n";
    let options = CsvOptions::new("INDEX", ValueKind::Features);
    assert!(parse_with(text, &options).unwrap_err().ends_with("set exclude = \"signup\""));

    let table =
        parse_with(text, &CsvOptions { exclude: vec!["signup".into()], ..options }).unwrap();
    assert_eq!(table.features(), array![[1.0], [2.0], [3.0]]);
}
