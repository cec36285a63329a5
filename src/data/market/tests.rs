//! Tests that simulated markets have the stated distributions, and that seeds keep their data.

use statrs::distribution::{ContinuousCDF, StudentsT};

use ndarray::Array1;

use super::*;
use crate::data::Source;

/// A seed names its data for good: if this fails, stored results no longer reproduce.
#[test]
fn seeds_keep_their_data() {
    let market = Market::new(100, 0, 1e-3);
    let rows = Source::Table(market.rows(7, 0..200));
    assert_eq!(
        [Source::Market(market).hash(), rows.hash()],
        [
            "d9e3a21d916a6fba0ed35061eeec4a27ca8ae86a4142fd4d2c2f5e63584f07b8",
            "6d655a700ced7ff703768d229a8af785da5001942be5ca24a3093d2e79365bc3"
        ]
    );
}

#[test]
fn returns_have_the_stated_moments() {
    let market = Market::new(12, 3, 2e-3);
    let rows = market.rows(0, 0..400_000);
    let column = |pick: fn(&Asset) -> f32| -> Array1<f64> {
        market.assets.iter().map(|asset| pick(asset).into()).collect()
    };
    let (beta, volatility) = (column(|asset| asset.beta), column(|asset| asset.volatility));
    let centred = &rows.features() - &column(|asset| asset.mean);

    // Each bound is about five standard errors.
    assert!(centred.mean_axis(Axis(0)).unwrap().iter().all(|mean| mean.abs() < 2e-4));
    for ((i, j), covariance) in (centred.t().dot(&centred) / 400_000.0).indexed_iter() {
        let sector = if i % 10 == j % 10 { 0.008 * 0.008 } else { 0.0 };
        let own = if i == j { volatility[i].powi(2) } else { 0.0 };
        assert!((covariance - (beta[i] * beta[j] + sector + own)).abs() < 8e-6, "({i}, {j})");
    }
    let index_weights = column(|asset| asset.index_weight);
    let noise = &rows.targets() - &rows.features().dot(&index_weights);
    assert!((noise.std(0.0) - 2e-3).abs() < 1.2e-5);
    assert!((index_weights.sum() - 1.0).abs() < 1e-6);
}

fn heavy(returns_df: Option<u32>, noise_df: Option<u32>) -> Market {
    Market::new(3, 0, 1e-3).with_tails(StudentTails { returns_df, noise_df })
}

#[test]
fn heavy_tailed_and_fitted_seeds_keep_their_data() {
    let fitted = Market::fitted(&Market::new(9, 0, 1e-3).rows(0, 0..6), 7, 1, 1e-3);
    let hashes =
        [heavy(Some(3), Some(5)), fitted].map(|market| Source::Table(market.rows(7, 0..50)).hash());
    assert_eq!(
        hashes,
        [
            "da7918d8678d4c2e51be2295a89608060da7ee911a11d4601aca152639203135",
            "044bbf62982bf2e1dca7ce496c30d97f501364ddf57631d86131ac64e23c69f8"
        ]
    );
}

#[test]
fn heavy_tails_are_students_t_with_the_same_variance() {
    const ROUNDS: u32 = 50_000;
    for freedom in [3, 6] {
        let market = heavy(Some(freedom), Some(freedom));
        let (rows, first) = (market.rows(0, 0..ROUNDS), market.assets[0]);
        let index_weights: Array1<f64> =
            market.assets.iter().map(|asset| asset.index_weight.into()).collect();
        let deviation = first.beta.hypot(SECTOR_VOLATILITY).hypot(first.volatility);
        let returns = (&rows.features().column(0) - f64::from(first.mean)) / f64::from(deviation);
        let noise = (&rows.targets() - &rows.features().dot(&index_weights)) / 1e-3;

        let (freedom, count) = (f64::from(freedom), f64::from(ROUNDS));
        let student = StudentsT::new(0.0, ((freedom - 2.0) / freedom).sqrt(), freedom).unwrap();
        for draws in [returns, noise] {
            let ranked = (0..ROUNDS).zip(draws.into_iter().sorted_by(f64::total_cmp));
            let gaps =
                ranked.map(|(rank, draw)| (student.cdf(draw) - f64::from(rank) / count).abs());
            let critical_at_one_in_a_thousand = 1.95 / count.sqrt();
            assert!(gaps.fold(0.0, f64::max) < critical_at_one_in_a_thousand);
        }
    }
}

#[test]
fn heavy_noise_leaves_the_returns_alone_and_no_loss_is_total() {
    let [plain, noisy] =
        [heavy(None, None), heavy(None, Some(3))].map(|market| market.rows(0, 0..99));
    assert_eq!(plain.features(), noisy.features());
    assert_ne!(plain.targets(), noisy.targets());

    let worst = heavy(Some(3), None).rows(0, 0..1_000_000).values().fold(0.0, f64::min);
    assert_eq!(worst, f64::from(WORST_RETURN));
}

#[test]
fn a_fitted_market_has_its_tables_moments_though_they_are_singular() {
    let table = Market::new(9, 0, 1e-3).rows(0, 0..6);
    let rows = Market::fitted(&table, 9, 0, 1e-3).rows(0, 0..400_000);
    let [wanted, found] = [&table, &rows].map(|table| {
        let means = table.features().mean_axis(Axis(0)).unwrap();
        let centred = &table.features() - &means;
        (means, centred.t().dot(&centred) / f64::from(table.rounds() - 1))
    });
    // Each bound is about five standard errors.
    assert!((wanted.0 - found.0).iter().all(|gap| gap.abs() < 2.5e-4));
    assert!((wanted.1 - found.1).iter().all(|gap| gap.abs() < 1e-5));
}
