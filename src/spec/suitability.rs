//! Whether a spec suits its data, once their size is known.

use super::Spec;
use super::grid::Grid;
use crate::error::Result;
use crate::learner::{Parameter, rounds_of};
use crate::limits;

impl Spec {
    /// Refuses settings that cannot run on such data, and adds warnings.
    pub(crate) fn check_against(&mut self, features: usize, rounds: u32) -> Result<()> {
        self.evaluate.check_horizon(rounds)?;
        let warmup = self.evaluate.warmup(rounds);
        for grid in self.settings.grids() {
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

fn check_cap(grid: &Grid, features: usize) -> Result<()> {
    let least = 1.0 / features as f64;
    match grid.axis(Parameter::Cap).map(|axis| axis.extremes()[0]) {
        // A range's points have twelve digits.
        Some(cap) if cap < least * (1.0 - 1e-11) => Err(grid.origin.fault(format!(
            "the set is empty: {features} weights of at most cap = {cap} cannot sum to 1; the cap \
             must be at least {least}"
        ))),
        _ => Ok(()),
    }
}

fn longest_window(grid: &Grid, features: usize, rounds: u32) -> Result<Option<u32>> {
    let Some(axis) = grid.axis(Parameter::Window) else { return Ok(None) };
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
