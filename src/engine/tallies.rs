//! This module holds a whole batch's tallies as columns, which `metrics` turns into a block. The
//! sweep's driver reads only the fields that its metrics need.

use super::{Batch, Tally};
use crate::values::Values;

/// One number of a [`Tally`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TallyField {
    Epsilon,
    Prediction,
    Updates,
    /// The round of divergence, counted from 1, or 0 for a learner that has not diverged.
    DivergedIn,
    SquaredError,
    ExcessReturn,
    Mistakes,
    Loss,
    /// The dual objective, or NaN for a learner that has no dual variables.
    Dual,
    Cost,
    SteepestGradient,
    /// Threshold regret against one point of the grid.
    Against(u32),
    Peak,
    SteepestDerivative,
    MixabilityGap,
    Traded,
    NetExcess,
    Active,
    ActiveSquares,
    Holdings,
    Drawdown,
    Deepest,
}

impl TallyField {
    /// The fields from which a batch's metrics are computed.
    pub fn measured(batch: &Batch) -> Vec<Self> {
        use TallyField::*;
        let Batch { structure, observers, .. } = batch;
        let against: Vec<Self> = (0..batch.grid_points()).map(Against).collect();
        let groups: [(bool, &[Self]); _] = [
            (true, &[Updates, DivergedIn]),
            (structure.has_epsilon(), &[Epsilon]),
            (!observers.mistakes, &[SquaredError]),
            (observers.mistakes, &[Mistakes]),
            (observers.excess_return, &[ExcessReturn]),
            (structure.has_loss(), &[Loss]),
            (structure.algorithm.runs_on_host(), &[Dual]),
            (observers.cost, &[Cost, SteepestGradient]),
            (true, &against),
            (!against.is_empty(), &[Peak, SteepestDerivative]),
            (observers.trades, &[Traded, NetExcess, Active, ActiveSquares, Holdings, Deepest]),
        ];
        groups.iter().filter(|(is_read, _)| *is_read).flat_map(|(_, it)| *it).copied().collect()
    }

    /// Every field that a batch's learners keep.
    pub fn all(batch: &Batch) -> Vec<Self> {
        use TallyField::*;
        let mut fields = Self::measured(batch);
        let others = [Epsilon, Prediction, SquaredError, ExcessReturn, Mistakes, Loss]
            .into_iter()
            .chain((batch.grid_points() > 0).then_some(MixabilityGap))
            .chain(batch.observers.trades.then_some(Drawdown));
        let unmeasured: Vec<Self> = others.filter(|field| !fields.contains(field)).collect();
        fields.extend(unmeasured);
        fields
    }
}

/// Some fields of a batch's tallies, each with a row for every learner.
pub struct Tallies {
    columns: Vec<(TallyField, Values<f64>)>,
}

impl Tallies {
    pub fn new(fields: &[TallyField], columns: impl IntoIterator<Item = Vec<f64>>) -> Self {
        Self {
            columns: fields.iter().copied().zip(columns.into_iter().map(Values::Each)).collect(),
        }
    }

    pub fn from_rows(fields: &[TallyField], rows: &[Tally]) -> Self {
        let column = |&field: &TallyField| rows.iter().map(|tally| tally.get(field)).collect();
        Self::new(fields, fields.iter().map(column))
    }

    pub fn to_rows(&self, learners: usize) -> Vec<Tally> {
        let row = |learner| {
            let mut tally = Tally::default();
            self.columns.iter().for_each(|(field, column)| tally.set(*field, column[learner]));
            tally
        };
        (0..learners).map(row).collect()
    }

    /// The column of a field, or `Values::MISSING` if the field was not read.
    pub fn get(&self, field: TallyField) -> &Values<f64> {
        let column = self.columns.iter().find(|(own, _)| *own == field);
        column.map_or(const { &Values::MISSING }, |(_, column)| column)
    }
}

impl Tally {
    fn get(&self, field: TallyField) -> f64 {
        let cost = || self.cost.unwrap_or_default();
        let regret = || self.regret.as_ref().expect("the batch takes threshold regret");
        let trades = || self.trades.as_deref().expect("the batch is back-tested");
        match field {
            TallyField::Epsilon => self.epsilon,
            TallyField::Prediction => self.prediction,
            TallyField::Updates => self.updates.into(),
            TallyField::DivergedIn => self.diverged_in.unwrap_or(0).into(),
            TallyField::SquaredError => self.squared_error,
            TallyField::ExcessReturn => self.excess_return,
            TallyField::Mistakes => self.mistakes.into(),
            TallyField::Loss => self.loss,
            TallyField::Dual => self.dual.unwrap_or(f64::NAN),
            TallyField::Cost => cost().total,
            TallyField::SteepestGradient => cost().steepest,
            TallyField::Against(point) => regret().against[point as usize],
            TallyField::Peak => regret().peak,
            TallyField::SteepestDerivative => regret().steepest,
            TallyField::MixabilityGap => regret().mixability_gap,
            TallyField::Traded => trades().traded,
            TallyField::NetExcess => trades().net_excess,
            TallyField::Active => trades().active,
            TallyField::ActiveSquares => trades().active_squares,
            TallyField::Holdings => trades().holdings,
            TallyField::Drawdown => trades().drawdown,
            TallyField::Deepest => trades().deepest,
        }
    }

    /// Sets one field. `Against` appends, so the grid's points must be set in order.
    fn set(&mut self, field: TallyField, value: f64) {
        let Self { cost, regret, trades, .. } = self;
        match field {
            TallyField::Epsilon => self.epsilon = value,
            TallyField::Prediction => self.prediction = value,
            TallyField::Updates => self.updates = value as u32,
            TallyField::DivergedIn => {
                self.diverged_in = Some(value as u32).filter(|&round| round > 0)
            }
            TallyField::SquaredError => self.squared_error = value,
            TallyField::ExcessReturn => self.excess_return = value,
            TallyField::Mistakes => self.mistakes = value as u32,
            TallyField::Loss => self.loss = value,
            TallyField::Dual => self.dual = Some(value).filter(|dual| !dual.is_nan()),
            TallyField::Cost => cost.get_or_insert_default().total = value,
            TallyField::SteepestGradient => cost.get_or_insert_default().steepest = value,
            TallyField::Against(_) => regret.get_or_insert_default().against.push(value),
            TallyField::Peak => regret.get_or_insert_default().peak = value,
            TallyField::SteepestDerivative => regret.get_or_insert_default().steepest = value,
            TallyField::MixabilityGap => regret.get_or_insert_default().mixability_gap = value,
            TallyField::Traded => trades.get_or_insert_default().traded = value,
            TallyField::NetExcess => trades.get_or_insert_default().net_excess = value,
            TallyField::Active => trades.get_or_insert_default().active = value,
            TallyField::ActiveSquares => trades.get_or_insert_default().active_squares = value,
            TallyField::Holdings => trades.get_or_insert_default().holdings = value,
            TallyField::Drawdown => trades.get_or_insert_default().drawdown = value,
            TallyField::Deepest => trades.get_or_insert_default().deepest = value,
        }
    }
}
