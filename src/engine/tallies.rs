//! The tallies of a whole batch, as columns. A sweep reads only the fields that its figures need.

use super::{Batch, Tally};
use crate::values::Values;

/// One number of a [`Tally`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Field {
    Epsilon,
    Prediction,
    Updates,
    /// It is 0 for a learner that has not diverged.
    DivergedIn,
    SquaredError,
    ExcessReturn,
    Mistakes,
    Loss,
    /// It is NaN for a learner that has no dual variables.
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

impl Field {
    /// The fields from which a batch's figures are computed.
    pub fn measured(batch: &Batch) -> Vec<Self> {
        use Field::*;
        let Batch { structure, observers, .. } = batch;
        let against: Vec<Self> = (0..batch.grid_points()).map(Against).collect();
        let groups: [(bool, &[Self]); _] = [
            (true, &[Updates, DivergedIn]),
            (structure.has_epsilon(), &[Epsilon]),
            (!observers.mistakes, &[SquaredError]),
            (observers.mistakes, &[Mistakes]),
            (observers.excess_return, &[ExcessReturn]),
            (structure.has_loss(), &[Loss]),
            (structure.algorithm.is_host_job(), &[Dual]),
            (observers.cost, &[Cost, SteepestGradient]),
            (true, &against),
            (!against.is_empty(), &[Peak, SteepestDerivative]),
            (observers.trades, &[Traded, NetExcess, Active, ActiveSquares, Holdings, Deepest]),
        ];
        groups.iter().filter(|(is_read, _)| *is_read).flat_map(|(_, it)| *it).copied().collect()
    }

    /// Every field that a batch's learners keep.
    pub fn all(batch: &Batch) -> Vec<Self> {
        use Field::*;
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
    columns: Vec<(Field, Values<f64>)>,
}

impl Tallies {
    pub fn new(fields: &[Field], columns: impl IntoIterator<Item = Vec<f64>>) -> Self {
        Self {
            columns: fields.iter().copied().zip(columns.into_iter().map(Values::Each)).collect(),
        }
    }

    pub fn from_rows(fields: &[Field], rows: &[Tally]) -> Self {
        let column = |&field: &Field| rows.iter().map(|tally| tally.get(field)).collect();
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

    /// The column of a field. It is missing if the field was not read.
    pub fn get(&self, field: Field) -> &Values<f64> {
        let column = self.columns.iter().find(|(own, _)| *own == field);
        column.map_or(const { &Values::MISSING }, |(_, column)| column)
    }
}

impl Tally {
    fn get(&self, field: Field) -> f64 {
        let cost = || self.cost.unwrap_or_default();
        let regret = || self.regret.as_ref().expect("the batch takes threshold regret");
        let trades = || self.trades.as_deref().expect("the batch is back-tested");
        match field {
            Field::Epsilon => self.epsilon,
            Field::Prediction => self.prediction,
            Field::Updates => self.updates.into(),
            Field::DivergedIn => self.diverged_in.unwrap_or(0).into(),
            Field::SquaredError => self.squared_error,
            Field::ExcessReturn => self.excess_return,
            Field::Mistakes => self.mistakes.into(),
            Field::Loss => self.loss,
            Field::Dual => self.dual.unwrap_or(f64::NAN),
            Field::Cost => cost().total,
            Field::SteepestGradient => cost().steepest,
            Field::Against(point) => regret().against[point as usize],
            Field::Peak => regret().peak,
            Field::SteepestDerivative => regret().steepest,
            Field::MixabilityGap => regret().mixability_gap,
            Field::Traded => trades().traded,
            Field::NetExcess => trades().net_excess,
            Field::Active => trades().active,
            Field::ActiveSquares => trades().active_squares,
            Field::Holdings => trades().holdings,
            Field::Drawdown => trades().drawdown,
            Field::Deepest => trades().deepest,
        }
    }

    /// The grid's points must be set in order.
    fn set(&mut self, field: Field, value: f64) {
        let Self { cost, regret, trades, .. } = self;
        match field {
            Field::Epsilon => self.epsilon = value,
            Field::Prediction => self.prediction = value,
            Field::Updates => self.updates = value as u32,
            Field::DivergedIn => self.diverged_in = Some(value as u32).filter(|&round| round > 0),
            Field::SquaredError => self.squared_error = value,
            Field::ExcessReturn => self.excess_return = value,
            Field::Mistakes => self.mistakes = value as u32,
            Field::Loss => self.loss = value,
            Field::Dual => self.dual = Some(value).filter(|dual| !dual.is_nan()),
            Field::Cost => cost.get_or_insert_default().total = value,
            Field::SteepestGradient => cost.get_or_insert_default().steepest = value,
            Field::Against(_) => regret.get_or_insert_default().against.push(value),
            Field::Peak => regret.get_or_insert_default().peak = value,
            Field::SteepestDerivative => regret.get_or_insert_default().steepest = value,
            Field::MixabilityGap => regret.get_or_insert_default().mixability_gap = value,
            Field::Traded => trades.get_or_insert_default().traded = value,
            Field::NetExcess => trades.get_or_insert_default().net_excess = value,
            Field::Active => trades.get_or_insert_default().active = value,
            Field::ActiveSquares => trades.get_or_insert_default().active_squares = value,
            Field::Holdings => trades.get_or_insert_default().holdings = value,
            Field::Drawdown => trades.get_or_insert_default().drawdown = value,
            Field::Deepest => trades.get_or_insert_default().deepest = value,
        }
    }
}
