//! This module defines the batch, an engine's unit of work, and what is measured as it runs.
//! `Sweep` builds batches and hands them to `Backend::start`.

use std::sync::Arc;

use super::Float32Parameters;
use crate::data::Feed;
use crate::learner::{ParameterColumns, PenaltyTerms, Structure, Vector};
use crate::rule::Program;

/// What is measured of each learner as it runs. What is not asked for costs nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Observers {
    /// The number of initial rounds that are learned from but not scored.
    pub warmup: u32,
    /// Whether to sum `log(1 + p) − log(1 + y)`.
    pub excess_return: bool,
    /// Whether to count the rounds with `y·p ≤ 0`.
    pub mistakes: bool,
    /// Whether to sum the loss with its l1 and l2 terms, which weight regret needs.
    pub cost: bool,
    /// Whether to back-test the weights as a portfolio.
    pub trades: bool,
    /// How the back-test follows the weights, unless it simply holds them in every round.
    pub book: Option<Book>,
    /// How many fixed values of ε to take regret against; 0 for none. Hedge needs them too.
    pub regret_grid: u32,
    /// Whether each number that a rule adds to has a carry: a second float that keeps what
    /// rounding would lose in a long run.
    pub is_compensated: bool,
}

/// The terms of a *book*: a portfolio that is bought from a learner's weights now and then, and
/// drifts with the prices in between.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Book {
    /// The rounds from one trade to the next, counted from the end of the warm-up.
    pub rebalance: u32,
    /// How many of the largest weights are bought, if not all.
    pub max_holdings: Option<u32>,
}

impl Observers {
    /// Whether the back-test trades just before `round`, which is counted from 0.
    pub fn trades_before(self, round: u32) -> bool {
        self.book
            .is_none_or(|book| round.saturating_sub(self.warmup).is_multiple_of(book.rebalance))
    }

    /// The vector that the back-test holds.
    pub fn portfolio(self, structure: Structure) -> Vector {
        if self.book.is_some() { Vector::Book } else { structure.predictor() }
    }

    /// How many numbers an engine stores for each feature of a learner.
    pub fn stored_vectors(self, structure: Structure) -> usize {
        let average = usize::from(structure.is_averaged) * (1 + usize::from(self.is_compensated));
        self.program(structure).map_or(0, |it| it.vectors).max(1)
            + average
            + usize::from(self.book.is_some())
    }

    /// The program of a learner's rule, if it has one.
    pub fn program(self, structure: Structure) -> Option<&'static Program> {
        Some(structure.rule()?.program(self.is_compensated))
    }
}

/// The terms of a back-test.
#[derive(Clone, Copy, Debug, Default)]
pub struct TradingTerms {
    /// The cost of each unit bought or sold.
    pub fee: f64,
    /// The number of rounds in a year.
    pub periods: f64,
}

/// Learners of one structure: every setting on every seed's stream.
#[derive(Clone, Debug)]
pub struct Batch<'a> {
    pub feed: Feed<'a>,
    pub structure: Structure,
    pub terms: Arc<PenaltyTerms>,
    pub observers: Observers,
    pub trading: TradingTerms,
    pub settings: ParameterColumns,
    pub seeds: Vec<u32>,
}

impl Batch<'_> {
    pub fn learners(&self) -> usize {
        self.settings.len() * self.seeds.len()
    }

    /// How many fixed values of ε each learner tries in each round.
    pub fn grid_points(&self) -> u32 {
        if self.structure.is_gradient() { 0 } else { self.observers.regret_grid }
    }

    pub fn coefficients(&self) -> Float32Parameters {
        Float32Parameters::new(self)
    }

    pub fn program(&self) -> Option<&'static Program> {
        self.observers.program(self.structure)
    }

    /// How many numbers each learner has in one of its vectors.
    pub fn length(&self, vector: Vector) -> usize {
        let scalars = self.structure.rule().filter(|_| vector == Vector::Scalars);
        scalars.map_or(self.feed.features(), |rule| rule.script.scalars())
    }

    /// A learner's index in the batch, given its indices in `settings` and `seeds`.
    pub fn position(&self, setting: usize, stream: usize) -> usize {
        setting * self.seeds.len() + stream
    }
}
