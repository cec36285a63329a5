use ndarray::array;
use proptest::prelude::*;

use super::*;
use crate::testing::seeded;

const CLEAN: &str =
    "Date,A,INDEX,B\n2024-01-08,10,100,4\n2024-01-09,15,125,2\n2024-01-10,30,250,3\n";

fn parse(bytes: impl AsRef<[u8]>, values: Values) -> Result<Table> {
    let text = &String::from_utf8_lossy(bytes.as_ref());
    File { path: Path::new("data.csv"), text }.read("INDEX", values, None, None)
}

#[test]
fn prices_become_simple_returns() {
    let table = parse(CLEAN, Values::Prices).unwrap();
    assert_eq!(table.features(), array![[0.5, -0.5], [1.0, 0.5]]);
    assert_eq!(table.targets(), array![0.25, 1.0]);
}

#[test]
fn features_are_taken_as_they_are() {
    let table = parse("INDEX,x\n-4,20240131\n", Values::Features).unwrap();
    assert_eq!((table.features()[[0, 0]], table.targets()[0]), (20_240_131.0, -4.0));
}

#[test]
fn the_ways_a_file_is_saved_change_nothing() {
    let spellings: [Vec<u8>; _] = [
        CLEAN.replace('\n', "\r\n").into(),
        CLEAN.replace(',', " , ").into(),
        format!("\n{CLEAN},,,\n\n").into(),
        CLEAN.replace("Date", "").into(),
        CLEAN.replace("2024-01-", "202401").into(),
        CLEAN.replace(',', ";").into(),
        CLEAN.replace(',', "\t").into(),
        CLEAN.replace('\n', ",\n").into(),
        CLEAN.to_lowercase().into(),
        format!("Prices, daily\nsep=,\n\n{CLEAN}").into(),
        CLEAN.replace("2024-01-", "453").into(),
        CLEAN.replace("2024-01-", "2024/1/").into(),
        "Tag;A;INDEX;B\n08.01.2024;10,0;1.000 €;0,4e1\n09.01.2024;15;1.250,00 €;2\n10.01.2024;30;2 500;3".into(),
        "Date,A,INDEX,B\n1/13/2024,$30.00,\"2,500\",3\n1/12/2024,$15,\"1,250\",2\n1/2/2024,$10,1000,4".into(),
        CLEAN.bytes().map(|byte| if byte == b'B' { 0xe9 } else { byte }).collect(),
        "Date,A,INDEX,B\n2024-01-10,30,250,3\n2024-01-09,15,125,2\n2024-01-08,10,100,4".into(),
    ];
    for bytes in spellings {
        let table = parse(&bytes, Values::Prices).unwrap().with_names(["A", "B"]).unwrap();
        assert_eq!(table, parse(CLEAN, Values::Prices).unwrap());
    }
}

#[test]
fn faults_are_named_with_their_line() {
    let cases = [
        ("INDEX", "INDX", "data.csv:1: no column is named \"INDEX\"; the nearest name is \"INDX\""),
        (",B", ",A", "data.csv:1: two columns are named \"A\""),
        (",B", ",", "data.csv:1: column 4 has no name"),
        (",2\n", "\n", "data.csv:3: only 3 cells under a header of 4"),
        (",15,", ",\"1,500\",", "data.csv:3: \"1,500\" could be 1500 or 1.5; set decimal"),
        (",15,", ",5%,", "data.csv:3: column \"A\": 5% is not a positive price"),
        (",15,", ",,", "data.csv:3: column \"A\": the cell is empty"),
        (",15,", ",NaN,", "data.csv:3: column \"A\": \"NaN\" is not a finite number"),
        (",15,", ",1e13,", "data.csv:3: column \"A\": 1e13 is beyond"),
        (",15,", ",0,", "data.csv:3: column \"A\": 0 is not a positive price"),
        (",15,", ",1,500,", "data.csv:3: 5 cells under a header of 4"),
        ("01-10", "01-09", "data.csv:4: the date 2024-01-09 is repeated"),
        ("01-10", "01-01", "data.csv:4: the date 2024-01-01 is out of order"),
        ("2024-01-10", "1/10/2024", "data.csv:4: \"1/10/2024\" is not a date"),
    ];
    for ending in ["\n", "\r\n", "\r"] {
        for (good, bad, cause) in cases {
            let text = CLEAN.replace(good, bad).replace('\n', ending);
            let message = parse(text, Values::Prices).unwrap_err().to_string();
            assert!(message.starts_with(cause), "{ending:?}: {message}");
        }
    }
}

#[test]
fn a_percent_sign_divides_by_a_hundred_exactly() {
    let table = parse("A;INDEX\n−0,7%;1,1 %\n", Values::Returns).unwrap();
    assert_eq!((table.features()[[0, 0]], table.targets()[0]), (-0.007, 0.011));
}

#[test]
fn what_reads_in_two_ways_is_refused_unless_it_is_settled() {
    let file = File { path: Path::new("data.csv"), text: "A;INDEX\n1.015;2\n" };
    let read = |decimal| {
        file.read("INDEX", Values::Features, decimal, None).map(|table| table.features()[[0, 0]])
    };
    assert!(read(None).unwrap_err().to_string().contains("could be 1.015 or 1015"));
    assert_eq!(
        [Decimal::Point, Decimal::Comma].map(|decimal| read(Some(decimal)).unwrap()),
        [1.015, 1015.0]
    );

    let mixed = parse("A;INDEX\n1,5;2.5\n", Values::Features).unwrap_err().to_string();
    assert!(mixed.contains("\"2.5\" does not have the file's decimal mark"), "{mixed}");
    let dates =
        parse("Date,A,INDEX\n01/02/2024,1,1\n02/01/2024,2,2\n", Values::Prices).unwrap_err();
    assert!(dates.to_string().contains("the day or the month first"));
}

#[test]
fn blank_lines_count_in_line_numbers() {
    let message = parse("A,INDEX\n\n\n0.01,-1.5\n", Values::Returns).unwrap_err().to_string();
    assert!(message.starts_with("data.csv:4:") && message.contains("percent"), "{message}");
}

#[test]
fn files_with_no_round_are_refused() {
    for text in ["", "A,INDEX\n", "A,INDEX\n1,2\n", "Date,INDEX\n2024-01-08,1\n2024-01-09,2\n"] {
        assert!(matches!(parse(text, Values::Prices), Err(Error::Input(_))), "{text:?}");
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn damaged_files_are_read_or_refused(
        damage in prop::collection::vec((0..CLEAN.len(), any::<u8>()), 1..6),
    ) {
        let mut bytes = CLEAN.as_bytes().to_vec();
        for (position, byte) in damage {
            bytes[position] = byte;
        }
        match parse(bytes, Values::Prices) {
            Ok(table) => prop_assert!(table.values().all(f64::is_finite)),
            Err(error) => prop_assert!(error.to_string().starts_with("data.csv:")),
        }
    }
}
