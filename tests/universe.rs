//! Assets that are listed and delisted.

#[allow(dead_code, reason = "each test program uses a part of it")]
mod desk;

use desk::{Desk, Row, number};

const RETURNS: &str = include_str!("cases/small-returns.csv");
const ASSETS: [&str; 6] = ["A", "B", "C", "D", "E", "F"];
/// The first row in which B has a price.
const LISTING: usize = 40;

/// Besides B's listing, A has no price from row 30 on, and C none in row 20.
fn has_price(asset: &str, row: usize) -> bool {
    match asset {
        "A" => row < 30,
        "B" => row >= LISTING,
        "C" => row != 20,
        _ => true,
    }
}

/// A desk with the prices that `RETURNS` lead to, with gaps.
fn desk_with_prices(spec: &str) -> Desk {
    let (mut levels, mut text) = ([100.0; 7], "A,B,C,D,E,F,INDEX\n".to_owned());
    for (row, line) in ["0,0,0,0,0,0,0"].into_iter().chain(RETURNS.lines().skip(1)).enumerate() {
        levels
            .iter_mut()
            .zip(line.split(','))
            .for_each(|(it, x)| *it *= 1.0 + x.parse::<f64>().unwrap());
        let cell = |(at, level): (usize, &f64)| match ASSETS.get(at) {
            Some(asset) if !has_price(asset, row) => String::new(),
            _ => level.to_string(),
        };
        text += &(levels.iter().enumerate().map(cell).collect::<Vec<_>>().join(",") + "\n");
    }
    let desk = Desk::new(spec);
    desk.write("prices.csv", &text);
    desk
}

const EVERY_KIND: &str = "
    data = { path = 'prices.csv', target = 'INDEX', values = 'prices', missing = 'universe' }
    evaluate.warmup = 10
    backtest = { cost = 0.01, rebalance = 4, max_holdings = 4 }
    select = { history = true, also = [0, 1, 2, 3, 4, 5, 6, 7, 8] }
    learner = [
        { algorithm = ['pa', 'equal-weight', 'adam'] },
        { algorithm = 'apas', penalty = 'switching', penalty_weight = 1e-3, cap = 0.4 },
        { algorithm = 'pa', set = ['free', 'box'] },
        { algorithm = 'sgd', order = 'given', average = true },
        { algorithm = ['slait', 'greedy'], window = 8, rebalance = 7 },
    ]";

fn history_of(desk: &Desk, out: &str, setting: usize) -> Vec<Row> {
    let rows = desk.rows(&format!("{out}/weight-history.csv")).into_iter();
    rows.filter(|row| row["strategy"] == "fixed" && number(row, "setting") == setting as f64)
        .collect()
}

/// Checks each learner's history against the prices, and its row of results against its history.
fn assert_keeps_to_the_universe(desk: &Desk, out: &str) {
    let prices = desk.rows("prices.csv");
    let growth =
        |name: &str, round: usize| match has_price(name, round - 1) && has_price(name, round) {
            true => number(&prices[round], name) / number(&prices[round - 1], name),
            false => 1.0,
        };
    for (setting, result) in desk.rows(&format!("{out}/results.csv")).iter().enumerate() {
        let (history, mut earned) = (history_of(desk, out, setting), 0.0);
        assert_eq!((history.len(), &*result["engine"]), (60, "host-float64"));
        for (round, row) in (1..).zip(&history) {
            assert!(
                ASSETS.iter().all(|it| has_price(it, round - 1) || number(row, it) == 0.0),
                "{row:?}"
            );
        }
        for (round, [row, next]) in (11..).zip(history[10..].array_windows()) {
            let gains = ASSETS.map(|it| number(row, it) * (growth(it, round) - 1.0));
            let total = 1.0 + gains.iter().sum::<f64>();
            let trades = ASSETS
                .map(|it| (number(next, it) * total - number(row, it) * growth(it, round)).abs());
            earned += ((total - 0.01 * trades.iter().sum::<f64>()) / growth("INDEX", round)).ln();
        }
        let curve = desk.rows(&format!("{out}/curves.csv"));
        let reported =
            curve.iter().find(|it| it["setting"] == result["setting"] && it["round"] == "59");
        assert!(
            (earned - number(reported.unwrap(), "net_excess_return_mean")).abs() < 1e-12,
            "{result:?}"
        );
    }
}

#[test]
fn no_weight_is_ever_on_an_asset_without_a_price_and_leaving_it_is_paid_for() {
    let desk = desk_with_prices(EVERY_KIND);
    let run = "run sweep.toml --no-report --set evaluate.curve_points=50";
    let read = desk.expect(0, &format!("{run} --out book")).stderr;
    assert!(read.contains("eligible at a time: 4 to 5; entries: 2; exits: 2"), "{read}");
    assert_keeps_to_the_universe(&desk, "book");

    let spec =
        EVERY_KIND.replace(", rebalance = 4, max_holdings = 4", "").replace("'greedy'", "'pas'");
    desk.write("sweep.toml", &spec);
    desk.expect(0, &format!("{run} --out plain"));
    assert_keeps_to_the_universe(&desk, "plain");
    let (learned, equal) = (history_of(&desk, "plain", 0), history_of(&desk, "plain", 1));
    assert_eq!([number(&learned[LISTING], "B"), number(&equal[35], "C")], [0.2, 0.25]);
}

#[test]
fn an_asset_that_is_listed_later_changes_no_earlier_weight() {
    let desk = desk_with_prices(EVERY_KIND);
    let track = "track prices.csv --index INDEX --missing universe --history --folds 4 --max-holdings 3 --rebalance 4";
    for (command, without) in
        [("run sweep.toml --no-report", "--set data.exclude=B"), (track, "--exclude B")]
    {
        desk.expect(0, &format!("{command} --out with --force"));
        desk.expect(0, &format!("{command} {without} --out without --force"));
        let [with, without] = ["with", "without"].map(|out| {
            let mut rows = desk.rows(&format!("{out}/weight-history.csv"));
            // Which setting is held throughout is chosen on all rounds.
            rows.retain(|row| {
                number(row, "round") <= LISTING as f64
                    && (command != track || row["strategy"] != "fixed")
            });
            rows.iter_mut().for_each(|row| drop(row.remove("B")));
            rows.sort_by_key(|row| row["setting"].clone());
            rows
        });
        assert!(with.len() > 10 && with == without, "{command}");
    }
}

#[test]
fn a_file_of_returns_has_the_universe_of_its_prices() {
    let desk = Desk::new(
        "task = 'portfolio'
         data = { path = 'prices.csv', values = 'prices', missing = 'universe' }
         learner = [{ algorithm = 'buy-and-hold' }]
         select.history = true",
    );
    desk.write("prices.csv", "A,B,C\n1,1,\n2,1,\n,1,1\n,1,4\n");
    desk.write("returns.csv", "A,B,C\n1,0,\n,0,\n,0,3\n");
    desk.expect(0, "run sweep.toml --out prices");
    desk.expect(
        0,
        "run sweep.toml --set data.path=returns.csv --set data.values=returns --out returns",
    );
    assert_eq!(desk.read("prices/weight-history.csv"), desk.read("returns/weight-history.csv"));
    // Half the wealth doubles, and after a still round, half of it grows fourfold.
    assert!(
        (number(&desk.rows("prices/results.csv")[0], "log_wealth").exp() - 1.5 * 2.5).abs() < 1e-12
    );
}

#[test]
fn what_needs_the_same_assets_throughout_is_refused() {
    let desk = desk_with_prices(EVERY_KIND);
    let cases = [
        ("data.bootstrap=5", "the bootstrap needs"),
        ("data.missing=['hold','universe']", "only \"drop-round\""),
        ("learner.0.algorithm=rls", "rls needs"),
        ("data.columns=['A','B']", "no asset has a value in row 31"),
        ("data.exclude=['D','E']", "2 weights of at most cap = 0.4"),
    ];
    for (change, cause) in cases {
        let refusal = desk.expect(2, &format!("run sweep.toml --set {change}")).stderr;
        assert!(refusal.contains(cause), "{refusal}");
    }
}
