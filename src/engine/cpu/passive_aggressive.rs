//! This module plays the rounds of PA, PAS and APAS, in packs that `PackGroup` runs. Its twin is
//! `shaders/passive_aggressive.wgsl`.

use fearless_simd::prelude::*;
use ndarray::Array1;

use super::dot::{RowCells, RowValue, dot};
use super::hedge::Hedge;
use super::pack::{BatchSetup, LaneSettings, Pack, lane_of, widen};
use super::prox::{Prox, ProxProblem};
use super::regret::ThresholdRegret;
use super::round::{PaRound, PaSolution};
use super::rows::{Row, Rows};
use super::scores::ScoreSums;
use super::set::{Regulariser, free, simplex};
use super::setting::LaneParameters;
use super::threshold::ThresholdRule;
use super::trades::BacktestSums;
use super::{loss, threshold};
use crate::data::uniform::learner_draws;
use crate::engine::numerics::{DIVERGED, ProxSolver};
use crate::engine::{Batch, TallyField};
use crate::learner::{Loss, Threshold, Vector};

pub struct PaPack<S: Simd> {
    simd: S,
    setting: LaneParameters<S>,
    seed: S::u32s,
    weights: Vec<S::f32s>,
    epsilon: S::f32s,
    scores: ScoreSums<S>,
    trades: Option<Box<BacktestSums<S>>>,
    /// Threshold regret, whose grid is empty if none is taken.
    regret: ThresholdRegret<S>,
    rule: Option<Box<ThresholdRule<S>>>,
}

impl<S: Simd> Pack<S> for PaPack<S> {
    #[inline(always)]
    fn new(lanes: &LaneSettings<S>, batch: &Batch, setup: &BatchSetup, seeds: &[u32]) -> Self {
        let (simd, coefficients) = (lanes.simd, &setup.parameters);
        let weights = vec![lanes.load(&coefficients.initial_weight); batch.feed.features()];
        Self {
            simd,
            setting: LaneParameters::new(lanes, coefficients),
            seed: match seeds {
                &[only] => S::u32s::splat(simd, only),
                _ => S::u32s::from_fn(simd, |lane| seeds[lane % seeds.len()]),
            },
            trades: BacktestSums::new(batch, &weights, lanes.load(&coefficients.upper)),
            weights,
            epsilon: lanes.load(&coefficients.initial_epsilon),
            scores: ScoreSums::new(simd),
            rule: ThresholdRule::new(lanes, setup),
            regret: ThresholdRegret::new(
                simd,
                coefficients.grid.iter().map(|point| lanes.load(point)),
            ),
        }
    }

    /// Each loop is compiled by itself, so that none pays for another's registers.
    fn play<X: RowValue<S>>(
        simd: S,
        packs: &mut [Self],
        batch: &Batch,
        rows: &Rows<X>,
        _: RowCells<S>,
        first_round: u32,
    ) {
        let takes_regret = batch.observers.regret_grid > 0;
        let solver = ProxSolver::of(batch.structure);
        let (pairs, singles) = match solver {
            ProxSolver::Free if !(takes_regret || batch.observers.trades) => packs.as_chunks_mut(),
            _ => (&mut [][..], packs),
        };
        for pair in pairs {
            simd.vectorize(
                #[inline(always)]
                || Self::play_free_pair(pair, batch, rows, first_round),
            );
        }
        let mut spare = Vec::new();
        for pack in singles {
            match solver {
                _ if takes_regret => simd.vectorize(
                    #[inline(always)]
                    || pack.play_alone::<X, true>(batch, solver, rows, first_round),
                ),
                ProxSolver::Simplex => simd.vectorize(
                    #[inline(always)]
                    || pack.play_simplex(batch, rows, first_round, &mut spare),
                ),
                ProxSolver::Free | ProxSolver::Nested(_) => simd.vectorize(
                    #[inline(always)]
                    || pack.play_alone::<X, false>(batch, solver, rows, first_round),
                ),
            }
        }
    }

    fn visit_state(&mut self, visit: &mut impl FnMut(&mut S::f32s)) {
        self.scores.visit_state(visit);
        self.regret.visit_state(visit);
        self.trades.iter_mut().for_each(|trades| trades.visit_state(visit));
        let scalars = self.rule.iter_mut().flat_map(|rule| rule.scalars_mut());
        self.weights.iter_mut().chain([&mut self.epsilon]).chain(scalars).for_each(visit);
    }

    #[inline(always)]
    fn read(&self, field: TallyField, into: &mut [f64]) {
        if field == TallyField::Epsilon {
            widen(self.epsilon.as_slice(), into);
        }
        self.scores.read(field, into);
        self.regret.read(field, into);
        self.trades.iter().for_each(|trades| trades.read(field, into));
    }

    fn vector(&self, vector: Vector, lane: usize) -> Array1<f64> {
        match (vector, &self.rule, &self.trades) {
            (Vector::Scalars, Some(rule), _) => lane_of::<S>(rule.scalars(), lane),
            (Vector::Book, _, Some(trades)) => lane_of::<S>(&trades.held, lane),
            _ => lane_of::<S>(&self.weights, lane),
        }
    }
}

impl<S: Simd> PaPack<S> {
    #[inline(always)]
    fn play_alone<X: RowValue<S>, const TAKES_REGRET: bool>(
        &mut self,
        batch: &Batch,
        solver: ProxSolver,
        rows: &Rows<X>,
        first_round: u32,
    ) {
        let mut prediction = dot(self.simd, &self.weights, rows.row(self.simd, 0).features);
        for (round, index) in (first_round..).zip(0..rows.len()) {
            let row = rows.row(self.simd, index);
            let prox = self.decide::<X, TAKES_REGRET>(batch, solver, &row, round, prediction);
            prediction = Regulariser::new(batch, solver, &self.setting).adopt(
                &mut self.weights,
                &row,
                &prox,
                round,
            );
            if let Some(trades) = &mut self.trades {
                self.scores
                    .require(round, trades.observe(batch, round, &row, [&self.weights, &[]]));
            }
        }
    }

    /// Works like [`Self::play_alone`], on the simplex. The pass that checks a prox also writes it,
    /// to `spare`, which then trades places with the weights.
    #[inline(always)]
    fn play_simplex<X: RowValue<S>>(
        &mut self,
        batch: &Batch,
        rows: &Rows<X>,
        first_round: u32,
        spare: &mut Vec<S::f32s>,
    ) {
        let mut prediction = dot(self.simd, &self.weights, rows.row(self.simd, 0).features);
        spare.resize(self.weights.len(), prediction);
        let mut was_whole = false;
        for (round, index) in (first_round..).zip(0..rows.len()) {
            let row = rows.row(self.simd, index);
            self.decide_by::<X, false>(
                batch,
                ProxSolver::Simplex,
                &row,
                round,
                prediction,
                #[inline(always)]
                |choices, problem| {
                    let prox;
                    (prox, prediction) =
                        simplex::advance(choices.weights, spare, &row, problem, &mut was_whole);
                    prox
                },
            );
            std::mem::swap(&mut self.weights, spare);
            prediction = simplex::renormalise(&mut self.weights, &row, round).unwrap_or(prediction);
            if let Some(trades) = &mut self.trades {
                self.scores
                    .require(round, trades.observe(batch, round, &row, [&self.weights, &[]]));
            }
        }
    }

    /// Works like [`Self::play_alone`], on the free set. Rounds there are so short that it pays for
    /// two packs to share their loads of the row, and to fill each other's waits.
    #[inline(always)]
    fn play_free_pair<X: RowValue<S>>(
        [a, b]: &mut [Self; 2],
        batch: &Batch,
        rows: &Rows<X>,
        first_round: u32,
    ) {
        let (simd, first_row) = (a.simd, rows.row(a.simd, 0).features);
        let mut predictions = [dot(simd, &a.weights, first_row), dot(simd, &b.weights, first_row)];
        for (round, index) in (first_round..).zip(0..rows.len()) {
            let row = rows.row(simd, index);
            let proxes = [
                a.decide::<X, false>(batch, ProxSolver::Free, &row, round, predictions[0]),
                b.decide::<X, false>(batch, ProxSolver::Free, &row, round, predictions[1]),
            ];
            predictions = free::adopt([&mut a.weights, &mut b.weights], &row, &proxes);
        }
    }

    /// Plays all of a round but the change to the weights, and returns the prox to adopt.
    #[inline(always)]
    fn decide<X: RowValue<S>, const TAKES_REGRET: bool>(
        &mut self,
        batch: &Batch,
        solver: ProxSolver,
        row: &Row<S, X>,
        round: u32,
        prediction: S::f32s,
    ) -> Prox<S> {
        self.decide_by::<X, TAKES_REGRET>(
            batch,
            solver,
            row,
            round,
            prediction,
            #[inline(always)]
            |choices, problem| choices.regulariser.prox(choices.weights, row, problem),
        )
    }

    /// Works like [`Self::decide`], with `find` to solve the prox of the step that is taken.
    #[inline(always)]
    fn decide_by<X: RowValue<S>, const TAKES_REGRET: bool>(
        &mut self,
        batch: &Batch,
        solver: ProxSolver,
        row: &Row<S, X>,
        round: u32,
        prediction: S::f32s,
        find: impl FnOnce(&PaRound<S, X>, &ProxProblem<S>) -> Prox<S>,
    ) -> Prox<S> {
        let (structure, target) = (batch.structure, row.summary.target);
        let hinge = if structure.loss == Loss::Hinge {
            Some(loss::value::<S>(Loss::Hinge, prediction, target))
        } else {
            None
        };
        let is_sound = self.scores.observe(batch.observers, round, prediction, target, hinge)
            & prediction.abs().simd_lt(DIVERGED);

        let hedge = if TAKES_REGRET && structure.threshold == Threshold::Hedge {
            let hedge = Hedge::new(&self.regret);
            self.epsilon = hedge.pick(&self.regret.points, learner_draws::<S>(self.seed, round));
            Some(hedge)
        } else {
            None
        };
        let choices = PaRound {
            regulariser: Regulariser::new(batch, solver, &self.setting),
            weights: &self.weights,
            row,
            prediction,
            residual: match hinge {
                Some(hinge) => hinge * target,
                None => target - prediction,
            },
        };
        let (step, problem) = choices.pose(self.epsilon, is_sound);
        let prox = find(&choices, &problem);
        let taken = PaSolution { step, problem, prox };

        let mut is_solved = prox.is_solved;
        if TAKES_REGRET {
            let own_loss = choices.trial(&taken).loss;
            is_solved &= self.regret.compare(
                own_loss,
                is_sound,
                #[inline(always)]
                |epsilon, is_wanted| choices.trial(&choices.solve(epsilon, is_wanted)),
            );
            if let Some(hedge) = hedge {
                self.regret.mixability_gap.add(hedge.mixability_gap(&self.regret.points));
            }
            self.regret.settle(round);
        }
        if structure.threshold == Threshold::Gradient {
            self.epsilon = threshold::descend(&self.setting, self.epsilon, round, &step, prox.pull);
        } else if let Some(rule) = &mut self.rule {
            let gradient = threshold::gradient(&self.setting, self.epsilon, &step, prox.pull);
            is_solved &=
                rule.apply(&self.setting, &mut self.epsilon, round, [step.residual, gradient]);
        }
        self.scores.close(round, prediction, step.size, is_sound & is_solved);
        prox
    }
}
