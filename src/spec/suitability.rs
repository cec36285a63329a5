//! Checks that a spec suits its data. `Sweep` calls this once the data's size is known.

use super::grid::Grid;
use super::{DataSource, Spec};
use crate::data::{HoldoutSplit, Source, Universe};
use crate::error::Result;
use crate::learner::{Algorithm, Loss, Parameter, rounds_of};
use crate::limits;

impl Spec {
    /// Refuses settings that cannot run on such data, and adds warnings.
    pub(crate) fn check_against(&mut self, source: &Source, split: HoldoutSplit) -> Result<()> {
        let (features, rounds) = (source.features(), split.horizon());
        self.evaluate.check_horizon(rounds)?;
        let warmup = self.evaluate.warmup(rounds);
        self.select.iter().try_for_each(|select| select.check_size(features, rounds, warmup))?;
        self.halving.iter().try_for_each(|halving| halving.check_rounds(rounds - warmup))?;
        for grid in self.settings.grids() {
            let features = features + usize::from(grid.structure.has_intercept);
            let takes_regret = self.evaluate.takes_weight_regret(grid.structure);
            check_size(grid, features, split, takes_regret)?;
            if takes_regret && grid.structure.loss == Loss::Logistic {
                self.check_kept_rows(grid, features, split)?;
            }
            let eligible = source.universe().map_or(features, Universe::fewest);
            let holdings = self.max_holdings().map_or(eligible, |most| eligible.min(most as usize));
            check_cap(grid, holdings)?;
            check_greedy(grid, features, rounds, self.max_holdings())?;
            if let Some(window) = longest_window(grid, features, rounds)?.filter(|&it| it > warmup)
            {
                self.warnings.push(format!(
                    "{} holds equal weights for its first {window} rounds, and the warm-up is {warmup}",
                    grid.label
                ));
            }
        }
        Ok(())
    }

    /// Refuses too many rows for the search for the best weights under logistic loss.
    fn check_kept_rows(&self, grid: &Grid, features: usize, split: HoldoutSplit) -> Result<()> {
        let is_cycle =
            self.data.as_ref().is_some_and(|it| matches!(it.source, DataSource::Cycle(_)));
        let has_few_rows = is_cycle && !split.reorders(grid.structure.order);
        let most = limits::LOGISTIC_CELLS;
        match has_few_rows || u64::from(split.horizon()) * features as u64 <= most {
            true => Ok(()),
            false => Err(grid.origin.fault(format!(
                "regret under logistic loss takes at most {most} rounds × features"
            ))),
        }
    }
}

fn check_size(grid: &Grid, features: usize, split: HoldoutSplit, takes_regret: bool) -> Result<()> {
    let structure = grid.structure;
    let needs_gram = takes_regret && structure.loss != Loss::Linear;
    let has_duals = structure.algorithm == Algorithm::DualCoordinateDescent;
    let looks_back =
        structure.algorithm.has_hindsight() || (takes_regret && structure.loss == Loss::LogWealth);
    let fault = if features > limits::FEATURES {
        format!("with the intercept there are more than {} features", limits::FEATURES)
    } else if needs_gram && features > limits::HINDSIGHT_FEATURES {
        format!(
            "regret under {} loss takes at most {} features",
            structure.loss,
            limits::HINDSIGHT_FEATURES
        )
    } else if structure.algorithm == Algorithm::Rls && features > limits::RLS_FEATURES {
        format!("rls takes at most {} features", limits::RLS_FEATURES)
    } else if (looks_back || structure.algorithm == Algorithm::Ons)
        && features > limits::HINDSIGHT_FEATURES
    {
        format!(
            "ons, the best portfolios and regret against them take at most {} assets",
            limits::HINDSIGHT_FEATURES
        )
    } else if looks_back && let Err(cause) = limits::check_cells(split.horizon() as usize, features)
    {
        format!("the best portfolio is found from all rounds at once, whose {cause}")
    } else if has_duals && split.training > limits::DUAL_ROWS {
        format!("dual-coordinate-descent takes at most {} training rows", limits::DUAL_ROWS)
    } else {
        return Ok(());
    };
    Err(grid.origin.fault(fault))
}

fn check_cap(grid: &Grid, features: usize) -> Result<()> {
    let least = 1.0 / features as f64;
    match grid
        .axis(Parameter::Cap)
        .filter(|_| grid.structure.is_capped)
        .map(|axis| axis.extremes()[0])
    {
        // Allow for a range's points being rounded to twelve digits.
        Some(cap) if cap < least * (1.0 - 1e-11) => Err(grid.origin.fault(format!(
            "the set is empty: {features} weights of at most cap = {cap} cannot sum to 1; the cap \
             must be at least {least}"
        ))),
        _ => Ok(()),
    }
}

fn check_greedy(grid: &Grid, features: usize, rounds: u32, holdings: Option<u32>) -> Result<()> {
    let is_greedy = grid.structure.algorithm == Algorithm::Greedy;
    let Some(axis) = grid.axis(Parameter::Window).filter(|_| is_greedy) else { return Ok(()) };
    if holdings.is_none_or(|most| most > limits::GREEDY_HOLDINGS) {
        let most = limits::GREEDY_HOLDINGS;
        return Err(grid
            .origin
            .fault(format!("greedy needs max_holdings in [backtest], of at most {most}")));
    }
    let windows = (0..axis.len()).map(|position| rounds_of(axis.get(position), rounds).min(rounds));
    limits::check_cells(windows.max().unwrap_or_default() as usize, features)
        .map_err(|cause| grid.origin.fault(format!("the window's {cause}")))
}

fn longest_window(grid: &Grid, features: usize, rounds: u32) -> Result<Option<u32>> {
    let is_slait = grid.structure.algorithm == Algorithm::Slait;
    let Some(axis) = grid.axis(Parameter::Window).filter(|_| is_slait) else { return Ok(None) };
    let windows = (0..axis.len()).map(|position| rounds_of(axis.get(position), rounds));
    let window = windows.max().unwrap_or_default();
    let fault = if window >= rounds {
        format!("a window of {window} leaves none of the data's {rounds} rounds to hold a fit")
    } else if window as usize * features > limits::TABLE_CELLS {
        format!(
            "a window of {window} × {features} is past the limit of {} cells",
            limits::TABLE_CELLS
        )
    } else {
        return Ok(Some(window));
    };
    Err(grid.origin.fault(fault))
}
