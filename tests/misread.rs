//! Files that are easy to misread, and the right outcome of each.

#[allow(dead_code, reason = "each test program uses a part of it")]
mod desk;

use desk::{Desk, Run, number};

const PRICES: &str = "target = 'IDX', values = 'prices'";
const RETURNS: &str = "target = 'IDX', values = 'returns'";

fn cases() -> Desk {
    Desk::with_copy_of("cases/misread")
}

/// `regretta data`, on a spec with these keys of `[data]`.
#[track_caller]
fn read(desk: &Desk, code: i32, path: &str, keys: &str) -> Run {
    let task = if keys.contains("values") { "tracking" } else { "classification" };
    let data = format!("data = {{ path = '{path}', {keys} }}");
    desk.write(
        "sweep.toml",
        &format!("task = '{task}'\n{data}\nlearner = [{{ algorithm = 'pa' }}]"),
    );
    desk.expect(code, "data sweep.toml")
}

#[track_caller]
fn assert_says(run: &Run, words: &[&str]) {
    assert!(words.iter().all(|word| run.stderr.contains(word)), "{}", run.stderr);
}

#[track_caller]
fn assert_rows<const N: usize>(run: &Run, header: &str, rows: &[[f64; N]]) {
    let mut lines = run.stdout.lines();
    assert_eq!(lines.next(), Some(header));
    let found: Vec<f64> =
        lines.flat_map(|line| line.split(',')).map(|it| it.parse().unwrap()).collect();
    let is_near = |(found, wanted): (&f64, &f64)| (found - wanted).abs() < 1e-9;
    let wanted = rows.as_flattened();
    assert!(found.len() == wanted.len() && found.iter().zip(wanted).all(is_near), "{}", run.stdout);
}

#[test]
fn the_clean_market_raises_no_warning() {
    let run = read(&cases(), 0, "control.csv", PRICES);
    assert_eq!(run.stderr, "Read 60 rows of prices, 3 assets and IDX, 2024-01-02 to 2024-03-25\n");
}

#[test]
fn each_doubt_is_one_warning_that_names_its_series_and_its_cure() {
    let (desk, held) = (cases(), format!("{PRICES}, missing = ['hold', 'drop-round']"));
    let cases: [(&str, &str, &[&str]); _] = [
        ("one-price-in-pence.csv", PRICES, &["\"BBB\"", "2024-02-13", "exclude"]),
        ("unit-changes.csv", PRICES, &["\"BBB\"", "2024-02-13", "exclude"]),
        ("weekly-index", &held, &["invented the prices of \"IDX\"", "weekly", "drop-round"]),
        ("percent-as-returns.csv", RETURNS, &["values = \"percent\""]),
        ("mixed-scales", RETURNS, &["\"IDX\" moves by"]),
        ("relatives-as-prices.csv", PRICES, &["values = \"relatives\""]),
        ("sorted-labels.csv", "target = 'y', holdout = 0.2", &["shuffle = true"]),
        ("id-column.csv", "target = 'y'", &["exclude = \"id\""]),
        ("control.csv", &format!("{PRICES}, field = 'Close'"), &["has no effect"]),
    ];
    for (path, keys, words) in cases {
        let run = read(&desk, 0, path, keys);
        assert_says(&run, words);
        assert_eq!(run.stderr.matches("warning:").count(), 1, "{}", run.stderr);
    }
    let shuffled = read(&desk, 0, "sorted-labels.csv", "target = 'y', shuffle = true");
    assert!(!shuffled.stderr.contains("warning"), "{}", shuffled.stderr);
}

#[test]
fn each_series_is_joined_on_its_own_dates() {
    let (desk, path) = (cases(), "date-for-each-series.csv");
    assert_says(&read(&desk, 2, path, PRICES), &["\"BBB\" has no value on 2024-01-03"]);
    let held = format!("{PRICES}, missing = 'hold', to = 2024-01-04");
    let rows = [[0.1, 0.0, 0.01], [1.0 / 11.0, 0.5, 1.0 / 101.0]];
    assert_rows(&read(&desk, 0, path, &held), "AAA,BBB,y", &rows);

    // As pandas saves it, with the shorter series ending in empty cells.
    let ragged = "Date,AAA,Date.1,BBB,Date.2,IDX\n2024-01-02,10,2024-01-02,20,2024-01-02,100\n\
                  2024-01-03,11,2024-01-04,30,2024-01-03,101\n2024-01-04,12,,,2024-01-04,102";
    desk.write("ragged.csv", ragged);
    assert_rows(&read(&desk, 0, "ragged.csv", &held), "AAA,BBB,y", &rows);
}

#[test]
fn calendars_that_do_not_fit_are_named_as_the_cause() {
    let desk = cases();
    assert_says(&read(&desk, 2, "utc-stamps", PRICES), &["\"IDX\" looks a day out"]);
    for remedy in ["'drop-round'", "['hold', 'drop-round']"] {
        let keys = format!("{PRICES}, missing = {remedy}");
        assert_says(&read(&desk, 0, "utc-stamps", &keys), &["\"IDX\" looks a day out"]);
        assert_says(&read(&desk, 2, "month-start-and-end", &keys), &["no date in common"]);
    }
}

#[test]
fn the_fields_of_one_asset_are_not_assets() {
    let desk = cases();
    let beside = |index: &str| format!("{PRICES}, target_path = '{index}.csv'");
    let two_days = beside("index-two-days");
    assert_rows(
        &read(&desk, 0, "fields-numbered.csv", &two_days),
        "fields-numbered,y",
        &[[0.0, 0.01]],
    );

    let german = format!("{two_days}, dates = 'day-first'");
    assert_says(&read(&desk, 2, "fields-german.csv", &german), &["one asset; set field"]);
    let run = read(&desk, 0, "fields-german.csv", &format!("{german}, field = 'Zuletzt'"));
    assert_rows(&run, "fields-german,y", &[[0.1, 0.01]]);
    assert_says(&read(&desk, 2, "fields-chinese.csv", &beside("index")), &["one asset; set field"]);
    let run = read(&desk, 0, "fields-chinese.csv", &format!("{}, field = '收盘'", beside("index")));
    assert_says(&run, &["60 rows of prices, 1 assets"]);
}

#[test]
fn time_stamps_may_change_their_unit() {
    assert_rows(&read(&cases(), 0, "candles", PRICES), "AAA,y", &[[0.1, 0.02], [0.1, 1.0 / 51.0]]);
}

#[test]
fn a_long_file_may_have_its_target_in_a_column() {
    let desk = cases();
    let keys = "target = 'vwretd', values = 'returns', field = 'RET', missing_codes = 'C'";
    let path = "long-with-codes.csv";
    assert_says(&read(&desk, 2, path, keys), &["\"BBB\" has no value on 2024-01-02"]);
    let rows = [[0.1, 0.1, 0.01], [0.090909, 0.090909, 0.01]];
    assert_rows(
        &read(&desk, 0, path, &format!("{keys}, missing = 'drop-round'")),
        "AAA,BBB,y",
        &rows,
    );
    desk.write(path, &desk.read(path).unwrap().replace("C,0.01", "C,0.02"));
    assert_says(
        &read(&desk, 2, path, keys),
        &[":5:", "must be the same in all rows of 2024-01-02"],
    );
}

#[test]
fn of_several_tables_the_first_is_read_but_a_note_among_its_rows_is_refused() {
    let (desk, path, keys) = (cases(), "several-tables.csv", "target = 'IDX', values = 'percent'");
    let run = read(&desk, 0, path, keys);
    assert_rows(
        &run,
        "AAA,BBB,y",
        &[[0.02, 0.01, 0.015], [-0.01, 0.03, 0.01], [0.005, -0.02, -0.0075]],
    );
    assert!(run.stderr.lines().next().unwrap().contains("from line 10 on"), "{}", run.stderr);
    desk.write(path, &desk.read(path).unwrap().replace("202403", "Revised\n202403"));
    assert_says(&read(&desk, 2, path, keys), &[":8:", "a single cell"]);
}

#[test]
fn a_row_of_data_is_not_eaten_as_a_header() {
    let desk = cases();
    assert_says(&read(&desk, 2, "no-header.csv", "target = '1'"), &["header = false"]);
    let run = read(&desk, 0, "no-header.csv", "target = '4', header = false");
    let rows = [[6., 148., 72., 1.], [3., 85., 66., -1.], [8., 183., 64., 1.], [2., 89., 60., -1.]];
    assert_rows(&run, "1,2,3,y", &rows);

    desk.write("words.csv", "5.1,3.5,cat\n4.9,3.0,dog\n4.7,3.2,cat");
    assert_says(&read(&desk, 2, "words.csv", "target = 'cat'"), &["header = false"]);
    desk.write("pandas.csv", "0,1,2\n5,6,0\n7,8,1");
    assert_rows(
        &read(&desk, 0, "pandas.csv", "target = '2'"),
        "0,1,y",
        &[[5., 6., -1.], [7., 8., 1.]],
    );
}

#[test]
fn no_weight_to_trade_is_on_a_delisted_asset() {
    let desk = cases();
    desk.expect(0, "track delisted.csv --index IDX --missing hold --out out");
    let weights = desk.rows("out/weights.csv");
    assert_eq!((&*weights[0]["asset"], number(&weights[0], "weight")), ("AAA", 0.0));
    let sum: f64 = weights[..3].iter().map(|row| number(row, "weight")).sum();
    assert!((sum - 1.0).abs() < 1e-6, "{sum}");
}

#[test]
fn an_index_of_equal_weights_is_tracked() {
    cases().expect(0, "track index-of-equal-weights.csv --index IDX --values returns");
}

#[test]
fn an_index_of_equal_weights_is_tracked_on_gpu() {
    cases().expect(0, "track index-of-equal-weights.csv --index IDX --values returns --engine gpu");
}
