//! Joins the files in `shaders/` into a kernel's source.

use super::gather;
use super::records::{FAULT_LANES, FAULT_LOOPS};
use super::team::Team;
use crate::data::market::{self, Form};
use crate::data::student::LEAST_CHI_SQUARED;
use crate::data::synthetic::{self, Kind};
use crate::engine::Observers;
use crate::engine::numerics::{self, Map, Solver};
use crate::learner::Structure;
use crate::named::Named;

macro_rules! shaders {
    ($($name:literal),+) => {
        concat!($(include_str!(concat!("../../../shaders/", $name, ".wgsl")), "\n"),+)
    };
}

/// What a kernel does. Together with a [`Team`] it determines the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Program {
    Race(Structure, Observers),
    Rows(Generator, Arrangement),
    Gather,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Generator {
    Market(Form),
    Synthetic(Kind),
}

/// What is done to a generator's rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Arrangement {
    pub has_intercept: bool,
    pub is_reordered: bool,
}

impl Program {
    pub fn race(structure: Structure, observers: Observers) -> Self {
        // The warm-up is passed at run time, and must not cause another compilation.
        Self::Race(structure, Observers { warmup: 0, ..observers })
    }
}

pub fn join(program: Program, team: Team) -> String {
    let mut source = Source::default();
    match program {
        Program::Gather => {
            source.count("WORKGROUP", gather::WORKGROUP);
            source.add(shaders!("gather"));
        }
        Program::Race(structure, observers) => {
            add_team(&mut source, team);
            add_race(&mut source, structure, observers);
        }
        Program::Rows(generator, Arrangement { has_intercept, is_reordered }) => {
            add_team(&mut source, team);
            source.count("DRAWN", team.features - u32::from(has_intercept));
            source.define("IS_REORDERED", is_reordered);
            source.add(shaders!("normal", "rows"));
            match generator {
                Generator::Market(form) => add_market(&mut source, form),
                Generator::Synthetic(kind) => add_synthetic(&mut source, kind),
            }
        }
    }
    source.text
}

fn add_team(source: &mut Source, team: Team) {
    for (name, value) in team.constants() {
        source.count(name, value);
    }
    source.add(match team.shuffled {
        Some(_) => shaders!("lanes/subgroup"),
        None => shaders!("lanes/alone"),
    });
    source.add(shaders!("chunk", "math", "team", "threefry", "uniform"));
}

fn add_market(source: &mut Source, form: Form) {
    source.count("RETURNS_DF", form.tails.returns_df.unwrap_or(0));
    source.count("NOISE_DF", form.tails.noise_df.unwrap_or(0));
    source.count("FIRST_ASSET_BLOCK", market::FIRST_ASSET_BLOCK);
    source.count("RETURNS_TAIL_BLOCK", market::RETURNS_TAIL_BLOCK);
    source.count("NOISE_TAIL_BLOCK", market::NOISE_TAIL_BLOCK);
    source.number("SECTOR_VOLATILITY", market::SECTOR_VOLATILITY);
    source.number("WORST_RETURN", market::WORST_RETURN);
    source.number("LEAST_CHI_SQUARED", LEAST_CHI_SQUARED);
    source.add(shaders!("student", "market/returns"));
    source.add(if form.is_fitted { shaders!("market/fitted") } else { shaders!("market/factors") });
}

fn add_synthetic(source: &mut Source, kind: Kind) {
    source.choice("KIND", kind);
    source.count("FIRST_FEATURE_BLOCK", synthetic::FIRST_FEATURE_BLOCK);
    source.number("LEAST_SQUARED_NORM", synthetic::LEAST_SQUARED_NORM);
    source.add(shaders!("synthetic"));
}

fn add_race(source: &mut Source, structure: Structure, observers: Observers) {
    let solver = Solver::of(structure);
    source.choice("SET", structure.set);
    source.choice("SIDE", structure.side);
    source.choice("PENALTY", structure.penalty);
    source.choice("LOSS", structure.loss);
    source.choice("THRESHOLD", structure.threshold);
    source.define("HAS_LOSS", structure.has_loss());
    source.count("GRID", observers.regret_grid);
    source.define("OBSERVES_COST", observers.cost);
    source.define("OBSERVES_MISTAKES", observers.mistakes);
    source.add(if observers.trades { shaders!("trades") } else { shaders!("no_trades") });
    source.number("LEAST_HOLDING", numerics::LEAST_HOLDING);
    source.define("OBSERVES_EXCESS_RETURN", observers.excess_return);
    source.count("FAULT_LANES", FAULT_LANES);
    source.count("FAULT_LOOPS", FAULT_LOOPS);
    source.count("NEWTON_PASSES", numerics::NEWTON_PASSES);
    source.count("MAX_PASSES", solver.max_passes());
    source.count("JOINT_PASSES", numerics::JOINT_PASSES);
    source.count("RENORMALISE_EVERY", numerics::RENORMALISE_EVERY);
    source.number("DIVERGED", numerics::DIVERGED);
    source.number("UNBOUNDED", numerics::UNBOUNDED);
    source.number("LEAST_GROWTH", numerics::LEAST_GROWTH);
    source.number("LEAST_RATE", numerics::LEAST_RATE);
    source.number("NESTED_TOLERANCE", numerics::NESTED_TOLERANCE);
    source.number("LEAST_PROGRESS", numerics::LEAST_PROGRESS);
    source.number("SUM_SLACK", numerics::SUM_SLACK);
    source.number("NEGLIGIBLE_NORM", numerics::NEGLIGIBLE_NORM);
    source.number("SOLVER_TOLERANCE", numerics::SOLVER_TOLERANCE);
    source.number("RECENTRE_ABOVE", numerics::RECENTRE_ABOVE);
    add_solver(source, solver);
    source.add(shaders!("sum", "loss", "scores", "side", "prox", "canary", "race"));
    match structure.is_gradient() {
        true => add_gradient(source, structure, observers),
        false => add_passive_aggressive(source, structure),
    }
}

fn add_passive_aggressive(source: &mut Source, structure: Structure) {
    source.choice("VARIANT", structure.variant);
    source.number("LEAST_MIXABILITY_GAP", numerics::LEAST_MIXABILITY_GAP);
    source.number("GREATEST_EXPONENT", numerics::GREATEST_EXPONENT);
    source.add(shaders!("step", "threshold", "regret", "hedge", "passive_aggressive"));
}

fn add_gradient(source: &mut Source, structure: Structure, observers: Observers) {
    source.choice("RULE", structure.rule());
    source.choice("SCHEDULE", structure.schedule);
    source.define("HAS_L1", structure.algorithm.has_l1());
    source.define("IS_CAPPED", structure.is_capped);
    source.define("IS_AVERAGED", structure.is_averaged);
    source.count("VECTORS", structure.vectors().len() as u32);
    source.define("IS_COMPENSATED", observers.is_compensated);
    source.number("FAR", numerics::FAR);
    source.number("NEARLY_ONE", numerics::NEARLY_ONE);
    source.add(shaders!("gradient/carry"));
    source.add(shaders!("gradient/round", "gradient/rule", "gradient/projection", "gradient/cost"));
}

fn add_solver(source: &mut Source, solver: Solver) {
    let map = match solver {
        Solver::Free => return source.add(shaders!("set/free")),
        Solver::Simplex => return source.add(shaders!("set/face", "set/simplex")),
        Solver::Nested(Map::Clip) => shaders!("set/nested/map/clip"),
        Solver::Nested(Map::Soft) => shaders!("set/nested/map/soft"),
        Solver::Nested(Map::Group) => shaders!("set/nested/map/group"),
        Solver::Nested(Map::L1Ball) => shaders!("set/nested/map/l1_ball"),
        Solver::Nested(Map::L2Ball) => shaders!("set/nested/map/l2_ball"),
    };
    source.add(shaders!("set/nested/bracket", "set/nested/search", "set/nested/passes"));
    source.add(shaders!("set/nested/map/common"));
    source.add(map);
}

#[derive(Default)]
struct Source {
    text: String,
    /// The constants that may bound an unrolled loop.
    counts: Vec<(String, u32)>,
}

impl Source {
    fn define(&mut self, name: &str, value: impl std::fmt::Display) {
        self.text += &format!("const {name} = {value};\n");
    }

    fn count(&mut self, name: &str, value: u32) {
        self.define(name, format_args!("{value}u"));
        self.counts.push((name.into(), value));
    }

    fn number(&mut self, name: &str, value: f32) {
        self.define(name, format_args!("{value:e}f"));
    }

    /// Defines `NAME` as the chosen variant, and `NAME_VARIANT` for each one to compare it with.
    fn choice<T: Named>(&mut self, name: &str, chosen: T) {
        let constant =
            |variant: T| format!("{name}_{}", variant.name().to_uppercase().replace('-', "_"));
        for (number, &variant) in (0..).zip(T::ALL) {
            self.count(&constant(variant), number);
        }
        self.define(name, constant(chosen));
    }

    /// Appends WGSL, writing out each loop that is marked `// unroll`.
    fn add(&mut self, wgsl: &str) {
        let mut lines = wgsl.lines();
        while let Some(line) = lines.next() {
            let Some(marked) = MarkedLoop::parse(line) else {
                self.text.extend([line, "\n"]);
                continue;
            };
            let end = format!("{}}}", marked.indent);
            let body =
                lines.by_ref().take_while(|line| *line != end).collect::<Vec<_>>().join("\n");
            let trips = self.counts.iter().find(|(name, _)| name == marked.bound);
            for trip in 0..trips.expect("a marked loop is bounded by a constant").1 {
                self.text += &format!("{{ const {} = {trip}u;\n{body}\n}}\n", marked.counter);
            }
        }
    }
}

/// `for (var COUNTER = 0u; COUNTER < BOUND; COUNTER++) { // unroll`
struct MarkedLoop<'a> {
    indent: &'a str,
    counter: &'a str,
    bound: &'a str,
}

impl<'a> MarkedLoop<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (indent, header) = line.strip_suffix("// unroll")?.split_once("for (")?;
        let (counter, bound) = header.split(';').nth(1)?.trim().split_once(" < ")?;
        Some(Self { indent, counter, bound })
    }
}
