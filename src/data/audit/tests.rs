//! Tests that the audit warns of faulty data, and is silent on sound data.

use ndarray::{Array2, s};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::{StandardNormal, StudentT};

use super::*;

/// Fat-tailed daily returns with a common factor. The last series is their mean.
fn market(seed: u64, rounds: usize, assets: usize) -> Array2<f64> {
    let (mut rng, tails) = (ChaCha8Rng::seed_from_u64(seed), StudentT::new(4.0).unwrap());
    let mut cells = Array2::zeros((rounds, assets + 1));
    for mut row in cells.outer_iter_mut() {
        let common: f64 = rng.sample(StandardNormal);
        row.map_inplace(|cell| *cell = 0.01 * common + 0.006 * rng.sample::<f64, _>(tails));
        row[assets] = row.slice(s![..assets]).mean().unwrap();
    }
    cells
}

fn audit(cells: &Array2<f64>, values: ValueKind) -> Vec<String> {
    let table =
        Table::new(cells.slice(s![.., ..-1]).to_owned(), cells.slice(s![.., -1]).to_owned());
    Audit { table: &table.unwrap(), target: "y", values, has_labels_in_order: false }.warnings()
}

#[track_caller]
fn assert_warns(cells: &Array2<f64>, values: ValueKind, words: &str) {
    let warnings = audit(cells, values);
    assert!(matches!(&warnings[..], [only] if only.contains(words)), "{warnings:?}");
}

#[test]
fn honest_markets_of_any_size_raise_no_warning() {
    let sizes = itertools::iproduct!([1, 2, 5, 12, 30, 60, 300], [2, 3, 200], 0..6);
    for (rounds, assets, seed) in sizes {
        for values in [ValueKind::Prices, ValueKind::Returns, ValueKind::Percent] {
            assert_eq!(
                audit(&market(seed, rounds, assets), values),
                [""; 0],
                "{rounds} × {assets}"
            );
        }
    }
}

#[test]
fn cash_a_dead_asset_and_a_crash_are_honest() {
    let mut cells = market(0, 200, 8);
    cells.column_mut(0).fill(1e-4);
    cells.column_mut(1).fill(0.0);
    (cells[[50, 2]], cells[[70, 3]], cells[[90, 4]]) = (-0.52, 0.52, -0.6);
    for values in [ValueKind::Prices, ValueKind::Returns] {
        assert_eq!(audit(&cells, values), [""; 0]);
    }
}

#[test]
fn a_series_that_is_a_row_out_is_named_with_its_direction() {
    let honest = market(1, 201, 20);
    for (series, from, words) in
        [(3, 0, "\"x3\" looks a row late"), (20, 2, "\"y\" looks a row early")]
    {
        let mut cells = honest.slice(s![1..200, ..]).to_owned();
        cells.column_mut(series).assign(&honest.slice(s![from..from + 199, series]));
        assert_warns(&cells, ValueKind::Prices, words);
    }
}

#[test]
fn splits_and_changes_of_unit_are_named_in_one_line() {
    for (factor, words) in [(0.5, "falls by a factor of 2.0"), (0.25, "4.0"), (100.0, "rises")] {
        let mut cells = market(2, 100, 9);
        cells.row_mut(40).slice_mut(s![..6]).fill(1.004 * factor - 1.0);
        assert_warns(&cells, ValueKind::Prices, words);
        assert_warns(&cells, ValueKind::Prices, "in round 41 and 2 more");
    }
}

#[test]
fn a_scale_is_judged_series_by_series() {
    for (series, factor, name) in [(2, 100.0, "\"x2\""), (2, 0.01, "\"x2\""), (9, 0.01, "\"y\"")] {
        let mut cells = market(3, 100, 9) * 0.2;
        cells.column_mut(series).mapv_inplace(|r| r * factor);
        assert_warns(&cells, ValueKind::Returns, &format!("{name} moves by"));
    }
    assert_warns(&(market(3, 100, 9) * 0.01), ValueKind::Percent, "values = \"returns\"");
    assert_warns(&(market(3, 100, 9) + 1.0), ValueKind::Returns, "and no loss");
}

#[test]
fn a_large_whole_number_that_explains_the_target_is_no_identifier() {
    let mut cells = market(4, 100, 3) * 100.0;
    let incomes = cells.column(3).mapv(|y| (1e6 + 1e5 * y).round());
    cells.column_mut(0).assign(&incomes);
    assert_eq!(audit(&cells, ValueKind::Features), [""; 0]);
    cells.column_mut(0).assign(&(5000..5100).map(f64::from).collect::<ndarray::Array1<f64>>());
    assert_warns(&cells, ValueKind::Features, "\"x0\" looks like an identifier");
}

#[test]
fn assets_that_never_cross_are_not_the_fields_of_one() {
    let walk = [100.0, 101.0, 99.5, 100.5];
    let find = |gaps: [f64; 4]| {
        let columns = gaps.map(|gap| walk.map(|price| price + gap));
        let named: Vec<_> =
            ["a", "b", "c", "d"].into_iter().zip(columns.iter().map(|it| &it[..])).collect();
        fields_of_one_asset(&named)
    };
    assert_eq!(find([0.2, 1.0, -1.0, 0.0]), Some(vec!["b", "a", "d", "c"]));
    assert_eq!(find([2.0, 10.0, -10.0, 0.0]), None);
}
