//! From a file of prices to a list of trades.

#[allow(dead_code, reason = "each test program uses a part of it")]
mod desk;

use desk::{Desk, Row, assert_quotes, number};

const RETURNS: &str = include_str!("cases/small-returns.csv");
const TRACK: &str = "track returns.csv --index INDEX --values returns --max-tracking-error 0.05 --folds 4 --history";

fn desk_with(returns: &str) -> Desk {
    let desk = Desk::new("");
    desk.write("returns.csv", returns);
    desk
}

#[test]
fn the_spec_that_track_writes_gives_the_same_decision() {
    let desk = desk_with(RETURNS);
    let run = desk.expect(0, &format!("{TRACK} --cap 0.4 --out out"));
    assert!(run.stderr.contains("Read 60 rows of returns"), "{}", run.stderr);
    desk.expect(0, "run out/spec.toml --out again");
    for file in ["results.csv", "folds.csv", "strategies.csv", "pareto.csv", "weights.csv"] {
        assert_eq!(
            desk.read(&format!("out/{file}")).unwrap(),
            desk.read(&format!("again/{file}")).unwrap()
        );
    }

    let weights: Vec<f64> =
        desk.rows("out/weights.csv").iter().map(|row| number(row, "weight")).collect();
    assert!((weights.iter().sum::<f64>() - 1.0).abs() < 1e-5);
    assert!(weights.iter().all(|weight| (0.0..0.400_001).contains(weight)));
    let page = desk.read("out/report.html").unwrap();
    assert!(
        ["walk-forward", "in-sample-best", "equal-weight"]
            .iter()
            .all(|name| page.contains(&format!("<td>{name}</td>")))
    );
    assert!(desk.expect(2, &format!("{TRACK} --out out")).stderr.contains("--force"));
}

#[test]
fn a_later_row_changes_no_earlier_weight_or_choice() {
    assert_is_causal(TRACK);
    assert_is_causal(&format!("{TRACK} {BOOK}"));
}

fn assert_is_causal(command: &str) {
    const CHANGED: usize = 42;
    let mut lines: Vec<String> = RETURNS.lines().map(String::from).collect();
    let cells = lines[CHANGED].split(',').enumerate();
    lines[CHANGED] = cells
        .map(|(at, cell)| if at % 2 == 1 { "0.3" } else { cell })
        .collect::<Vec<_>>()
        .join(",");

    let [before, after] = [RETURNS, &lines.join("\n")].map(|returns| {
        let desk = desk_with(returns);
        desk.expect(0, &format!("{command} --out out"));
        let walked = desk
            .rows("out/weight-history.csv")
            .into_iter()
            .filter(|row| row["strategy"] == "walk-forward");
        let (earlier, later): (Vec<Row>, Vec<Row>) =
            walked.partition(|row| number(row, "round") <= CHANGED as f64);
        let folds = desk
            .rows("out/folds.csv")
            .into_iter()
            .filter(|row| number(row, "first_round") <= CHANGED as f64);
        let picks: Vec<_> =
            folds.map(|row| (row["setting"].clone(), row["net_excess_return"].clone())).collect();
        (earlier, picks, later)
    });
    assert_eq!((before.0.len(), before.1.len()), (20, 3));
    assert_eq!((before.0, before.1), (after.0, after.1));
    assert_ne!(before.2[0], after.2[0]);
}

/// The history and the returns are all that the out-of-sample figure may come from.
#[test]
fn walk_forward_earns_what_its_weights_earn_and_pays_for_every_switch() {
    let desk = desk_with(RETURNS);
    desk.expect(0, &format!("{TRACK} --cost 0.01 --out out"));
    let (returns, next) = (desk.rows("returns.csv"), desk.rows("out/weights.csv"));
    let of_assets =
        |row: &Row| next.iter().map(|each| number(row, &each["asset"])).collect::<Vec<_>>();
    let history: Vec<Row> = desk
        .rows("out/weight-history.csv")
        .into_iter()
        .filter(|row| row["strategy"] == "walk-forward")
        .collect();
    assert!(history.iter().any(|row| row["setting"] != history[0]["setting"]), "it must switch");

    let targets = history[1..]
        .iter()
        .map(of_assets)
        .chain([next.iter().map(|row| number(row, "weight")).collect()]);
    let mut earned = 0.0;
    for (row, target) in history.iter().zip(targets) {
        let round = &returns[number(row, "round") as usize - 1];
        let values: Vec<f64> =
            of_assets(row).iter().zip(of_assets(round)).map(|(w, x)| w * (1.0 + x)).collect();
        let total: f64 = values.iter().sum();
        let traded: f64 =
            values.iter().zip(target).map(|(value, w)| (w * total - value).abs()).sum();
        earned += ((total - 0.01 * traded) / (1.0 + number(round, "INDEX"))).ln();
    }
    let reported = number(&desk.rows("out/strategies.csv")[0], "net_excess_return");
    let of_folds: f64 = desk.rows("out/folds.csv").iter().map(|row| number(row, "earned")).sum();
    assert!(
        (reported - earned).abs() < 1e-5 && (reported - of_folds).abs() < 1e-12,
        "{reported} {earned}"
    );
}

const BOOK: &str = "--max-holdings 3 --rebalance 5 --cap 0.5 --cost 0.01";

/// The net excess return of consecutive rows of a history, and the rounds after which it traded.
fn replayed(history: &[Row], returns: &[Row]) -> (f64, Vec<f64>) {
    let of_assets = |row: &Row| ["A", "B", "C", "D", "E", "F"].map(|asset| number(row, asset));
    let (mut earned, mut trades) = (0.0, Vec::new());
    for (at, row) in history.iter().enumerate() {
        let (round, mut values) = (&returns[number(row, "round") as usize - 1], of_assets(row));
        assert!(values.iter().filter(|&&weight| weight != 0.0).count() <= 3, "{row:?}");
        values.iter_mut().zip(of_assets(round)).for_each(|(value, x)| *value *= 1.0 + x);
        let total: f64 = values.iter().sum();
        let next = history.get(at + 1).into_iter().flat_map(of_assets);
        let traded: f64 = next.zip(values).map(|(w, value)| (w * total - value).abs()).sum();
        trades.extend((traded > 1e-6).then(|| number(row, "round")));
        earned += ((total - 0.01 * traded) / (1.0 + number(round, "INDEX"))).ln();
    }
    (earned, trades)
}

/// The warm-up has 12 rounds, so the book trades after rounds 12, 17 and so on, but not after 60.
#[test]
fn a_book_keeps_its_limit_and_its_schedule_and_earns_what_its_history_earns() {
    let desk = desk_with(RETURNS);
    desk.expect(0, &format!("{TRACK} {BOOK} --out out"));
    let (returns, strategies) = (desk.rows("returns.csv"), desk.rows("out/strategies.csv"));
    let (walked, fixed): (Vec<Row>, Vec<Row>) = desk
        .rows("out/weight-history.csv")
        .into_iter()
        .partition(|row| row["strategy"] == "walk-forward");
    let in_sweep = &desk.rows("out/results.csv")[number(&fixed[0], "setting") as usize];
    for (history, reported) in [(&walked[..], &strategies[0]), (&fixed[12..], in_sweep)] {
        let (earned, trades) = replayed(history, &returns);
        assert!((earned - number(reported, "net_excess_return")).abs() < 1e-5, "{reported:?}");
        assert!(trades.len() > 5 && trades.iter().all(|round| round % 5.0 == 2.0), "{trades:?}");
    }

    let next: Vec<f64> =
        desk.rows("out/weights.csv").iter().map(|row| number(row, "weight")).collect();
    assert!(next.iter().filter(|&&it| it > 0.0).count() <= 3 && next.iter().all(|&it| it <= 0.5));
    assert!(
        strategies[3]["strategy"] == "slait"
            && (2.0..=3.0).contains(&number(&strategies[3], "holdings"))
    );
    desk.expect(0, "run out/spec.toml --out again");
    assert_eq!(desk.read("again/strategies.csv"), desk.read("out/strategies.csv"));
}

#[test]
fn a_limit_on_holdings_that_cannot_hold_is_refused_or_pointed_out() {
    let desk = desk_with(RETURNS);
    let refusal = desk.expect(2, &format!("{TRACK} --max-holdings 3 --cap 0.3")).stderr;
    assert!(refusal.contains("3 weights of at most cap = 0.3"), "{refusal}");
    desk.write("sweep.toml", "data.assets = 5\nbacktest = {}\nselect.at_most.holdings = 3\nlearner = [{ algorithm = 'pa' }]");
    assert!(desk.expect(0, "run sweep.toml --no-report").stderr.contains("give max_holdings"));
}

#[test]
fn the_trades_lead_from_what_is_held_to_the_weights_and_sell_what_has_no_price() {
    let desk = desk_with(RETURNS);
    desk.write("held.csv", "Symbol,Amount\na,300\nB,100\nGONE,200\nA,200\nCash,200\n");
    let run = desk.expect(0, &format!("{TRACK} {BOOK} --current held.csv --out out"));
    assert!(run.stderr.contains("you hold \"GONE\", which the prices lack"), "{}", run.stderr);

    let (trades, weights) = (desk.rows("out/trades.csv"), desk.rows("out/weights.csv"));
    let of = |rows: &[Row], asset: &str, column| {
        rows.iter().find(|row| row["asset"] == asset).map_or(0.0, |row| number(row, column))
    };
    let mut turnover = 0.0;
    for (asset, held) in
        [("A", 0.5), ("B", 0.1), ("C", 0.0), ("D", 0.0), ("E", 0.0), ("F", 0.0), ("GONE", 0.2)]
    {
        let trade = of(&weights, asset, "weight") - held;
        assert_eq!([of(&trades, asset, "current"), of(&trades, asset, "trade")], [held, trade]);
        turnover += trade.abs();
    }
    assert!(
        run.stdout.contains(&format!("or {:.2} of its 1000.00", 10.0 * turnover)),
        "{}",
        run.stdout
    );
}

#[test]
fn earlier_weights_have_drifted_with_the_prices_and_are_never_overwritten() {
    let row =
        |day: u32| format!("2024-01-{day:02},{},{},{}\n", 100 + day * day, 200 - day, 100 + day);
    let prices = |last| format!("Date,A,B,I\n{}", (1..=last).map(row).collect::<String>());
    let desk = desk_with(&prices(18));
    desk.expect(0, "track returns.csv --index I --out earlier");
    desk.write("returns.csv", &prices(20));
    let command = "track returns.csv --index I --current earlier/weights.csv --force --out";
    assert!(desk.expect(2, &format!("{command} earlier")).stderr.contains("is an input"));
    assert!(desk.expect(0, &format!("{command} later")).stdout.contains("those of 2024-01-18"));

    let bought = number(&desk.rows("earlier/weights.csv")[0], "weight");
    let values = [bought * 500.0 / 424.0, (1.0 - bought) * 180.0 / 182.0];
    let current = number(&desk.rows("later/trades.csv")[0], "current");
    assert!((current - values[0] / (values[0] + values[1])).abs() < 1e-6, "{current}");
}

/// The active returns are 0.1 and 0.3, whose deviation is √0.02.
#[test]
fn a_baselines_back_test_is_as_worked_by_hand_and_its_names_stay_text() {
    let desk = Desk::new(
        "data = { path = 'returns.csv', target = 'I', values = 'returns' }
         backtest = {}
         learner = [{ algorithm = 'equal-weight' }]
         select.history = true",
    );
    desk.write("returns.csv", "Date,=cmd(),<b>,I\n2024-01-31,0,0,-0.1\n2024-02-29,0.6,0,0");
    desk.expect(0, "run sweep.toml --out out");
    let (row, error) = (&desk.rows("out/results.csv")[0], (0.02_f64 * 12.0).sqrt());
    let expected = [
        ("annual_tracking_error", error),
        ("information_ratio", 2.4 / error),
        ("turnover", 0.3 / 1.3 / 2.0),
        ("holdings", 2.0),
        ("max_drawdown", 0.0),
    ];
    for (figure, expected) in expected {
        assert!((number(row, figure) - expected).abs() < 1e-12, "{figure}");
    }
    assert!(desk.read("out/weights.csv").unwrap().contains("2024-02-29,'=cmd(),0.5"));
    assert!(
        desk.read("out/weight-history.csv")
            .unwrap()
            .starts_with("strategy,setting,round,date,'=cmd(),<b>\n")
    );
}

#[test]
fn the_guide_leads_from_prices_to_trades() {
    let (desk, mut levels) = (Desk::new(""), [100.0; 7]);
    let row = |line: &str| {
        levels
            .iter_mut()
            .zip(line.split(','))
            .for_each(|(it, x)| *it *= 1.0 + x.parse::<f64>().unwrap());
        levels.map(|level| level.to_string()).join(",") + "\n"
    };
    let rows: String = RETURNS.lines().skip(1).map(row).collect();
    desk.write("prices.csv", &format!("AAPL,MSFT,XOM,JPM,JNJ,KO,^GSPC\n{rows}"));
    desk.write("held.csv", "asset,amount\nAAPL,12000\nXOM,5500\ncash,2500\n");
    let printed = desk.follow("docs/guides/index-tracking.md");
    assert_quotes("docs/guides/index-tracking.md", &printed);
    assert!(printed[0].contains("deflated ratio") && printed[2].contains("of its 20000.00"));
    assert_eq!(desk.rows("runs/resampled/summary.csv")[0]["seeds"], "8");
    let bought: f64 =
        desk.rows("runs/today/trades.csv").iter().map(|row| number(row, "trade")).sum();
    assert!((bought - 0.125).abs() < 1e-5, "the cash is invested");
}

#[test]
fn advice_names_the_flag_that_settles_it() {
    let desk = desk_with("Date,A,B,I\n2024-01-08,1,,1\n2024-01-09,2,2,2");
    assert!(
        desk.expect(2, "track returns.csv --index I")
            .stderr
            .contains("pass --missing \"drop-asset\"")
    );
    assert!(
        desk.expect(2, "track returns.csv --index I --missing drop-asset")
            .stderr
            .contains("too few")
    );
}
