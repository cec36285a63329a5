//! Warns of settings that are valid, but may not do what their author expects. `Spec::read`
//! collects the warnings.

use super::grid::Grid;
use super::{DataSource, Spec};
use crate::learner::{Algorithm, Metric, Order, Parameter, Penalty, Set, SideLoss, Threshold};

pub fn doubts(grid: &Grid) -> impl Iterator<Item = &'static str> {
    [idle_lambda(grid), epsilon_outside_its_range(grid)].into_iter().flatten()
}

pub fn idle_seeds(spec: &Spec) -> Option<&'static str> {
    (spec.seeds().len() > 1 && !spec.seeds_matter())
        .then_some("data: every seed gives the same results, unless a file has shuffle = true or a `bootstrap`")
}

impl Spec {
    /// Whether another seed gives some learner other rows, or other draws.
    pub(crate) fn seeds_matter(&self) -> bool {
        let Some(data) = &self.data else { return false };
        let draws = |grid: &Grid| {
            grid.structure.order != Order::Given || grid.structure.threshold == Threshold::Hedge
        };
        let is_fixed = match &data.source {
            DataSource::File(_) | DataSource::Table => !data.shuffle && data.bootstrap.is_none(),
            DataSource::Cycle(cycle) => !cycle.is_drawn(),
            _ => false,
        };
        !is_fixed || self.settings.grids().iter().any(draws)
    }
}

pub fn selection_on_held_out_rows(spec: &Spec) -> Option<String> {
    let select = spec.select.as_ref()?;
    let mut goals = [select.goal].into_iter().chain(select.limit.map(|(goal, _)| goal));
    let goal = goals.find(|goal| matches!(goal.metric, Metric::TestError | Metric::TestRmse))?;
    (spec.settings.len() > 1).then(|| {
        format!(
            "select: the rows behind {} choose the setting, so they are no longer held out, and its \
             value there is flattered; judge the choice on other rows",
            goal.metric
        )
    })
}

pub fn limit_on_mean_holdings(spec: &Spec) -> Option<&'static str> {
    let (goal, _) = spec.select.as_ref()?.limit?;
    (goal.metric == Metric::Holdings && !goal.is_higher_better && spec.max_holdings().is_none()).then_some(
        "select: `at_most` limits only the mean number of holdings; for a limit that holds in every \
         round, give max_holdings in [backtest]",
    )
}

fn idle_lambda(grid: &Grid) -> Option<&'static str> {
    if grid.structure.penalty != Penalty::None {
        return None;
    }
    match (grid.structure.algorithm, grid.structure.set, grid.structure.side) {
        (Algorithm::Pas, _, SideLoss::None) => {
            Some("with side = \"none\", pas is plain pa, and lambda does not move its weights")
        }
        (Algorithm::Apas, Set::Free, SideLoss::None) => Some(
            "with set = \"free\" and side = \"none\", every ε has the same loss, so apas has nothing to learn",
        ),
        _ => None,
    }
}

fn epsilon_outside_its_range(grid: &Grid) -> Option<&'static str> {
    grid.structure.has_envelope().then_some(())?;
    let [epsilon, nu, d] = [Parameter::Epsilon, Parameter::EpsilonMin, Parameter::EpsilonMax]
        .map(|parameter| grid.axis(parameter));
    let ([least, greatest], [_, greatest_nu], [least_d, _]) =
        (epsilon?.extremes(), nu?.extremes(), d?.extremes());
    // Clamping the default start is no surprise.
    let is_chosen = [least, greatest] != [Parameter::Epsilon.default_value(); 2];
    match grid.structure.threshold {
        _ if greatest_nu <= least && greatest <= least_d => None,
        Threshold::Fixed => Some(
            "some epsilon lies outside [epsilon_min, epsilon_max], the range that its regret is taken against",
        ),
        _ => is_chosen.then_some(
            "some epsilon lies outside [epsilon_min, epsilon_max], and starts at the nearer end",
        ),
    }
}
