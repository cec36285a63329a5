//! Chooses the constants and the shader modules that make up each kernel. `GpuEngine` compiles the
//! WGSL that `join` returns, and `commands::bench::probes` hands it to the spills benchmark.

use super::joiner::ShaderJoiner;
use super::records::{FAULT_LANES, FAULT_LOOPS};
use super::rule;
use super::team::Team;
use crate::data::market::{self, MarketKind};
use crate::data::student::LEAST_CHI_SQUARED;
use crate::data::synthetic::{self, StreamKind};
use crate::engine::Observers;
use crate::engine::numerics::{self, NestedProxKind, ProxSolver};
use crate::learner::Structure;
use crate::vector_math::GREATEST_EXP;

/// Rows in a workgroup of the gather kernel. No race has more learners in a workgroup, so a batch
/// that fits one dispatch of the race also fits one of the gather.
pub const GATHER_WORKGROUP: u32 = 256;

/// What a kernel does. The kind and a [`Team`] together determine the kernel's source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum KernelKind {
    Race(Structure, Observers),
    Rows(DataGenerator, FeedOptions),
    Gather,
}

/// The kind of data that a rows kernel draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DataGenerator {
    Market(MarketKind),
    Synthetic(StreamKind),
    Cycle,
}

/// What is done to a generator's rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FeedOptions {
    pub has_intercept: bool,
    pub is_reordered: bool,
    pub switch_every: Option<u32>,
}

impl KernelKind {
    pub fn race(structure: Structure, observers: Observers) -> Self {
        // The warm-up is passed at run time, and must not cause another compilation.
        Self::Race(structure, Observers { warmup: 0, ..observers })
    }
}

/// The WGSL of one kernel.
pub fn join(program: KernelKind, team: Team) -> String {
    let mut joiner = ShaderJoiner::default();
    team.constants().into_iter().for_each(|(name, value)| joiner.count(name, value));
    joiner.fill("<lanes>", if team.shuffled.is_some() { "lanes/subgroup" } else { "lanes/alone" });
    match program {
        KernelKind::Gather => {
            joiner.fill("<kernel>", "gather");
            joiner.count("WORKGROUP", GATHER_WORKGROUP);
        }
        KernelKind::Race(structure, observers) => {
            joiner.fill("<kernel>", "race");
            offer_structure(&mut joiner, structure);
            offer_rule(&mut joiner, structure, observers);
            offer_observers(&mut joiner, observers);
            offer_book(&mut joiner, structure, observers, team.features);
            offer_numerics(&mut joiner, ProxSolver::of(structure));
        }
        KernelKind::Rows(generator, FeedOptions { has_intercept, is_reordered, switch_every }) => {
            joiner.fill("<kernel>", "rows");
            joiner.count("DRAWN", team.features - u32::from(has_intercept));
            joiner.flag("IS_REORDERED", is_reordered);
            joiner.fill("<drift>", if switch_every.is_some() { "drift" } else { "no_drift" });
            switch_every.into_iter().for_each(|rows| joiner.count("SWITCH_EVERY", rows));
            match generator {
                DataGenerator::Cycle => joiner.fill("<generator>", "cycle"),
                DataGenerator::Market(form) => offer_market(&mut joiner, form),
                DataGenerator::Synthetic(kind) => offer_synthetic(&mut joiner, kind),
            }
        }
    }
    joiner.join()
}

fn offer_market(joiner: &mut ShaderJoiner, form: MarketKind) {
    joiner.fill("<generator>", "market/returns");
    joiner.fill("<market>", if form.is_fitted { "market/fitted" } else { "market/factors" });
    joiner.count("RETURNS_DF", form.tails.returns_df.unwrap_or(0));
    joiner.count("NOISE_DF", form.tails.noise_df.unwrap_or(0));
    joiner.count("FIRST_ASSET_BLOCK", market::FIRST_ASSET_BLOCK);
    joiner.count("RETURNS_TAIL_BLOCK", market::RETURNS_TAIL_BLOCK);
    joiner.count("NOISE_TAIL_BLOCK", market::NOISE_TAIL_BLOCK);
    joiner.number("SECTOR_VOLATILITY", market::SECTOR_VOLATILITY);
    joiner.number("WORST_RETURN", market::WORST_RETURN);
    joiner.number("LEAST_CHI_SQUARED", LEAST_CHI_SQUARED);
}

fn offer_synthetic(joiner: &mut ShaderJoiner, kind: StreamKind) {
    joiner.fill("<generator>", "synthetic");
    joiner.choice("KIND", kind);
    joiner.count("FIRST_FEATURE_BLOCK", synthetic::FIRST_FEATURE_BLOCK);
    joiner.number("LEAST_SQUARED_NORM", synthetic::LEAST_SQUARED_NORM);
}

fn offer_structure(joiner: &mut ShaderJoiner, structure: Structure) {
    let family = if structure.is_gradient() { "gradient/round" } else { "passive_aggressive" };
    joiner.fill("<family>", family);
    joiner.choice("VARIANT", structure.variant);
    joiner.choice("SET", structure.set);
    joiner.choice("SIDE", structure.side);
    joiner.choice("PENALTY", structure.penalty);
    joiner.choice("LOSS", structure.loss);
    joiner.choice("THRESHOLD", structure.threshold);
    joiner.flag("HAS_LOSS", structure.has_loss());
    joiner.flag("HAS_L2_IN_GRADIENT", structure.has_l2_in_gradient());
    joiner.flag("IS_PROJECTED", structure.is_projected());
    joiner.flag("SKIPS_ROWS_OF_ZEROS", structure.skips_rows_of_zeros());
    joiner.flag("IS_CAPPED", structure.is_capped);
    joiner.flag("IS_AVERAGED", structure.is_averaged);
}

fn offer_rule(joiner: &mut ShaderJoiner, structure: Structure, observers: Observers) {
    joiner.number("GREATEST_EXP", GREATEST_EXP);
    let Some(program) = observers.program(structure) else {
        return joiner.fill("<rule>", "no_rule");
    };
    joiner.count("VECTORS", program.vectors as u32);
    joiner.fill_with_text("<rule>", rule::print(program, structure.watches_state()));
}

fn offer_observers(joiner: &mut ShaderJoiner, observers: Observers) {
    joiner.fill("<backtest>", if observers.trades { "trades" } else { "no_trades" });
    joiner.count("GRID", observers.regret_grid);
    joiner.flag("OBSERVES_COST", observers.cost);
    joiner.flag("OBSERVES_MISTAKES", observers.mistakes);
    joiner.flag("OBSERVES_EXCESS_RETURN", observers.excess_return);
    joiner.flag("IS_COMPENSATED", observers.is_compensated);
    joiner.count("FAULT_LANES", FAULT_LANES);
    joiner.count("FAULT_LOOPS", FAULT_LOOPS);
}

fn offer_book(
    joiner: &mut ShaderJoiner,
    structure: Structure,
    observers: Observers,
    features: u32,
) {
    let book = observers.book;
    joiner.flag("HAS_BOOK", book.is_some());
    joiner.count("BOOK_VECTOR", observers.stored_vectors(structure) as u32 - 1);
    joiner.count("REBALANCE", book.map_or(1, |it| it.rebalance));
    joiner.count("MAX_HOLDINGS", book.and_then(|it| it.max_holdings).unwrap_or(0).min(features));
    joiner.count("POSITION_BITS", features.ilog2() + 1);
}

fn offer_numerics(joiner: &mut ShaderJoiner, solver: ProxSolver) {
    let (module, map) = match solver {
        ProxSolver::Free => ("set/free", None),
        ProxSolver::Simplex => ("set/simplex", None),
        ProxSolver::Nested(map) => ("set/nested/search", Some(map)),
    };
    joiner.fill("<solver>", module);
    map.into_iter().for_each(|map| joiner.fill("<map>", module_of(map)));
    joiner.count("MAX_PASSES", solver.max_passes());
    joiner.count("NEWTON_PASSES", numerics::NEWTON_PASSES);
    joiner.count("JOINT_PASSES", numerics::JOINT_PASSES);
    joiner.count("RENORMALISE_EVERY", numerics::RENORMALISE_EVERY);
    joiner.number("DIVERGED", numerics::DIVERGED);
    joiner.number("UNBOUNDED", numerics::UNBOUNDED);
    joiner.number("FAR", numerics::FAR);
    joiner.number("NEARLY_ONE", numerics::NEARLY_ONE);
    joiner.number("GREATEST_EXPONENT", numerics::GREATEST_EXPONENT);
    joiner.number("LEAST_GROWTH", numerics::LEAST_GROWTH);
    joiner.number("LEAST_HOLDING", numerics::LEAST_HOLDING);
    joiner.number("LEAST_MIXABILITY_GAP", numerics::LEAST_MIXABILITY_GAP);
    joiner.number("LEAST_PROGRESS", numerics::LEAST_PROGRESS);
    joiner.number("LEAST_RATE", numerics::LEAST_RATE);
    joiner.number("NEGLIGIBLE_NORM", numerics::NEGLIGIBLE_NORM);
    joiner.number("NESTED_TOLERANCE", numerics::NESTED_TOLERANCE);
    joiner.number("RECENTRE_ABOVE", numerics::RECENTRE_ABOVE);
    joiner.number("SOLVER_TOLERANCE", numerics::SOLVER_TOLERANCE);
    joiner.number("SUM_SLACK", numerics::SUM_SLACK);
}

fn module_of(map: NestedProxKind) -> &'static str {
    match map {
        NestedProxKind::Clip => "set/nested/map/clip",
        NestedProxKind::Soft => "set/nested/map/soft",
        NestedProxKind::Group => "set/nested/map/group",
        NestedProxKind::L1Ball => "set/nested/map/l1_ball",
        NestedProxKind::L2Ball => "set/nested/map/l2_ball",
    }
}
