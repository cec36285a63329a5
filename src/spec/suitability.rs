//! Checks that a spec suits its data. `Sweep` calls this once the data's size is known.

use super::Spec;
use super::grid::Grid;
use crate::data::HoldoutSplit;
use crate::error::Result;
use crate::learner::{Algorithm, Loss, Parameter, rounds_of};
use crate::limits;

impl Spec {
    /// Refuses settings that cannot run on such data, and adds warnings.
    pub(crate) fn check_against(&mut self, features: usize, split: HoldoutSplit) -> Result<()> {
        let rounds = split.horizon();
        self.evaluate.check_horizon(rounds)?;
        let warmup = self.evaluate.warmup(rounds);
        self.select.iter().try_for_each(|select| select.check_size(features, rounds, warmup))?;
        self.halving.iter().try_for_each(|halving| halving.check_rounds(rounds - warmup))?;
        for grid in self.settings.grids() {
            let features = features + usize::from(grid.structure.has_intercept);
            check_size(grid, features, split, self.evaluate.takes_regret())?;
            check_cap(grid, features)?;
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
}

fn check_size(grid: &Grid, features: usize, split: HoldoutSplit, takes_regret: bool) -> Result<()> {
    let structure = grid.structure;
    let solves_squares =
        takes_regret && structure.has_weight_regret() && structure.loss == Loss::Squared;
    let has_duals = structure.algorithm == Algorithm::DualCoordinateDescent;
    let fault = if features > limits::FEATURES {
        format!("with the intercept there are more than {} features", limits::FEATURES)
    } else if solves_squares && features > limits::HINDSIGHT_FEATURES {
        format!("regret under squared loss takes at most {} features", limits::HINDSIGHT_FEATURES)
    } else if structure.algorithm == Algorithm::Rls && features > limits::RLS_FEATURES {
        format!("rls takes at most {} features", limits::RLS_FEATURES)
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
