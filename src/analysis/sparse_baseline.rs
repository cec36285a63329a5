//! This module fits SLAIT with as many holdings as the book may have, for the walk-forward test. Its
//! sparsity is settled on the rounds before the first fold, so it knows no more than the learners.

use std::collections::BTreeMap;

use itertools::Itertools;
use ndarray::{Array1, Axis};
use rayon::prelude::*;

use crate::data::{Eligible, Source, Table};
use crate::engine::host::slait;
use crate::engine::reference::book;
use crate::engine::{ShouldStop, thread_pool};
use crate::error::{Error, Result};
use crate::learner::ErrorMeasure;
use crate::sweep::Replayer;

/// A fit takes as long as thousands of a learner's rounds, so there are only about so many a year.
const FITS_A_YEAR: f64 = 4.0;
/// The first guess at the sparsity, as a share of the variance among the assets' returns.
const FIRST_GUESS: f64 = 1e-3;
const MOST_GUESSES: usize = 4;
/// A guess stands if its number of holdings is within this share of the limit.
const NEAR_ENOUGH: f64 = 0.1;
/// The number of holdings falls about as this root of the sparsity.
const ELASTICITY: f64 = 2.5;

pub struct SlaitBaseline<'a> {
    source: &'a Source,
    cap: f64,
    /// The portfolios, by the round from which each is held.
    fits: BTreeMap<u32, Array1<f64>>,
}

impl<'a> SlaitBaseline<'a> {
    /// Fits portfolios of at `most` so many assets, each to the year before it, from the first fold on.
    pub fn fit(replayer: Replayer<'a>, most: u32, cap: f64) -> Result<Self> {
        let Replayer { sweep, engine, should_stop } = replayer;
        let (first, year) = (sweep.stops.choices[0], sweep.trading().periods);
        let rebalance = sweep.book().map_or(1, |book| book.rebalance);
        let trades_a_fit = (year / FITS_A_YEAR / f64::from(rebalance)).round().max(1.0) as usize;
        let trades = (first + 1..=sweep.rounds).filter(|&round| sweep.trades_before(round));
        let ends = [first].into_iter().chain(trades).step_by(trades_a_fit).collect_vec();

        let fitter = SparseFitter { most, cap, should_stop };
        let window = |end: u32| {
            let rows = sweep
                .plain_feed()
                .rows(sweep.spec.seeds().get(0), end.saturating_sub(year as u32)..end);
            sweep.source.eligible(end).narrow_rows(&rows).into_owned()
        };
        let share = fitter.calibrate(&window(first));
        let fits = ends.into_par_iter().map(|end| {
            (end, sweep.source.eligible(end).widen(fitter.portfolio(&window(end), share)))
        });
        let fits = thread_pool(engine.threads)?.install(|| fits.collect());
        if should_stop() {
            Err(Error::Interrupted)
        } else {
            Ok(Self { source: &sweep.source, cap, fits })
        }
    }

    /// What is bought before a round: the latest fit, in which others replace any asset that has left.
    pub fn purchase(&self, round: u32) -> Array1<f64> {
        let (_, fitted) = self.fits.range(..=round).next_back().expect("the first fold has a fit");
        book::purchase(
            fitted,
            Some(held(fitted).len() as u32),
            self.cap,
            self.source.eligible(round),
        )
    }
}

struct SparseFitter<'a> {
    most: u32,
    cap: f64,
    should_stop: ShouldStop<'a>,
}

impl SparseFitter<'_> {
    /// A fit whose sparsity is a `share` of the variance among the assets' returns, so that its
    /// number of holdings stays alike in calm and in wild years.
    fn fit(&self, rows: &Table, share: f64) -> Array1<f64> {
        let variance = rows.features().var_axis(Axis(1), 0.0).mean().unwrap_or_default();
        slait::fit(rows, ErrorMeasure::Ete, self.cap, share * variance, self.should_stop)
    }

    /// The share at which a fit has about the most holdings that are allowed.
    fn calibrate(&self, rows: &Table) -> f64 {
        let mut share = FIRST_GUESS;
        for _ in 0..MOST_GUESSES {
            let excess = held(&self.fit(rows, share)).len() as f64 / f64::from(self.most);
            if (excess - 1.0).abs() <= NEAR_ENOUGH {
                break;
            }
            share *= excess.powf(ELASTICITY);
        }
        share
    }

    /// A fit within the limit. If it has too many assets, its largest are fitted again alone.
    fn portfolio(&self, rows: &Table, share: f64) -> Array1<f64> {
        let fitted = self.fit(rows, share);
        if held(&fitted).len() <= self.most as usize {
            return fitted;
        }
        let largest = held(&book::purchase(&fitted, Some(self.most), self.cap, Eligible::All));
        let mut portfolio = Array1::zeros(fitted.len());
        let refitted = self.fit(&rows.of_assets(&largest), 0.0);
        largest.into_iter().zip(refitted).for_each(|(at, weight)| portfolio[at] = weight);
        portfolio
    }
}

fn held(weights: &Array1<f64>) -> Vec<usize> {
    weights.iter().positions(|&weight| weight > 0.0).collect()
}
