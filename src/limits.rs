//! These are the sizes past which input is refused. `spec` and `data` check most of them, and
//! `docs/reference/spec.md` lists them for users.

/// Features in a row. A workgroup of 256 lanes holds 32 weights a lane in registers.
pub const FEATURES: usize = 8192;
/// Rounds in a run, which are counted in 32 bits.
pub const ROUNDS: u32 = 1_000_000_000;
/// Learners in a sweep: settings × seeds. At about 150 bytes a row, `results.csv` is then 150 GB.
pub const LEARNERS: u64 = 1_000_000_000;
/// Bytes of the rows that `keep` retains. They stay in memory until the sweep ends, at times twice
/// over.
pub const KEPT_BYTES: u64 = 1_000_000_000;
/// Combinations of a range's two ends, such as `lower` × `upper`. The valid pairs are stored.
pub const ORDERED_PAIRS: u64 = 1 << 22;
/// Values of ε in the regret grid. A round takes a prox for each, and on the simplex these must fit
/// the loop budget of Mesa 22's lavapipe.
pub const REGRET_GRID: u32 = 256;
pub const CURVE_POINTS: u32 = 1000;
/// Cells in a table, which is held in memory at 8 bytes a cell.
pub const TABLE_CELLS: usize = 100_000_000;
pub const DATA_FILE_BYTES: u64 = 1 << 30;
pub const SPEC_FILE_BYTES: u64 = 16 << 20;
/// The absolute value of a data value or a parameter, so that sums of squares stay within float32.
pub const MAGNITUDE: f64 = 1e12;
/// Assets in a fitted market. The time to draw a row grows with their square.
pub const FITTED_ASSETS: u32 = 1024;
/// Degrees of freedom of Student's t. Each is one more draw a row, and past this limit the
/// distribution is all but normal.
pub const DEGREES_OF_FREEDOM: u32 = 100;
/// Rows and features of a cycle. An engine holds the cycles of all the seeds of a batch.
pub const PERIOD: u32 = 1024;
pub const CYCLE_FEATURES: u32 = 64;
/// True weights under drift: regimes × features. All are drawn before the run.
pub const DRIFTING_WEIGHTS: u64 = 1 << 22;
/// Rounds × features when the best weights are found under logistic loss, which keeps every row.
pub const LOGISTIC_CELLS: u64 = 10_000_000;
/// Settings for `falsify`, each of which has a search and files of its own.
pub const FALSIFIED_SETTINGS: u64 = 4096;
/// Cycles in the first stage of such a search, which holds 32 bytes for each.
pub const SEARCHED_CYCLES: u32 = 100_000_000;
/// Groups in the `group` penalty. On the GPU, each takes a pass over the weights.
pub const GROUPS: usize = 256;
/// Settings in a comparison, which keeps a kilobyte for each until the sweep ends.
pub const COMPARED_SETTINGS: u64 = 1 << 16;
/// Margins in a sweep. Each is a stream of its own, whose learners cannot share a batch with the
/// others'.
pub const MARGINS: u32 = 256;
/// Training rows for dual coordinate descent. Every learner under way keeps 8 bytes for each.
pub const DUAL_ROWS: u32 = 10_000_000;
/// Features when the best weights in hindsight are found under squared loss. The time at each stop
/// grows with their cube.
pub const HINDSIGHT_FEATURES: usize = 512;
/// Shards of a sweep. `scripts/regretta-slurm` repeats this number.
pub const SHARDS: u32 = 500;
/// Grids in a spec: one for each `[[learner]]` section and combination of its parts. Each takes
/// several kilobytes for the whole run.
pub const GRIDS: usize = 100_000;
pub const THREADS: usize = 1024;
pub const PLOTS: usize = 64;
/// Walk-forward folds. A selection keeps every setting's metrics at the start of each.
pub const FOLDS: u32 = 100;
/// Stages of halving, each of which has at least twice the seeds or rounds of the one before.
pub const STAGES: u32 = 30;
/// Settings under halving, whose ranking holds 16 bytes for each.
pub const HALVED_SETTINGS: u64 = 1 << 27;
/// Seeds of a confirmation, which holds each leader's value on each.
pub const CONFIRMING_SEEDS: u32 = 1_000_000;
/// Rounds in a walk-forward test or a history of weights. Both read the weights back after every
/// round.
pub const REPLAYED_ROUNDS: u32 = 1_000_000;

/// Assets that `greedy` picks. The time for a fit grows with their cube.
pub const GREEDY_HOLDINGS: u32 = 256;
/// The bootstrap's mean block length. Finding a row takes a draw for each earlier row of its block.
pub const BLOCK_LENGTH: u32 = 10_000;
/// Features for `rls`. Every learner under way keeps a matrix of their square.
pub const RLS_FEATURES: usize = 2048;
/// Bytes in one of a rule's texts.
pub const RULE_BYTES: usize = 1 << 15;
pub const RULE_ASSIGNMENTS: usize = 200;
/// Operations in a rule. A GPU's compiler sees a copy of each for every four weights of a lane.
pub const RULE_OPERATIONS: usize = 2000;
/// Levels of brackets, signs and exponents within each other. The parser recurses at each.
pub const RULE_NESTING: usize = 64;
pub const RULE_PARAMETERS: usize = 16;
pub const RULE_VECTORS: usize = 16;
pub const RULE_SCALARS: usize = 64;
/// Vectors that a rule holds at once: its state, and what it keeps across a sum.
pub const RULE_LIVE_VECTORS: usize = 48;
/// Bytes in a parameter's name, which must fit in the key of its random search.
pub const RULE_NAME_BYTES: usize = 28;
/// Rules in a spec, with those that it includes.
pub const RULES: usize = 1000;

/// Refuses a table with too many cells, before it is allocated.
pub fn check_cells(rows: usize, columns: usize) -> Result<(), String> {
    match rows.saturating_mul(columns) {
        ..=TABLE_CELLS => Ok(()),
        cells => Err(format!("{cells} cells are past the limit of {TABLE_CELLS}")),
    }
}
