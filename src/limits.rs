//! The sizes past which input is refused. `docs/spec.md` lists them for users.

/// A workgroup of 256 lanes holds 32 weights a lane in registers.
pub const FEATURES: usize = 8192;
/// Rounds are counted in 32 bits.
pub const ROUNDS: u32 = 1_000_000_000;
/// Settings × seeds. At about 150 bytes a row, `results.csv` is then 150 GB.
pub const LEARNERS: u64 = 1_000_000_000;
/// The rows that `keep` spares stay in memory until the sweep ends, at times twice over.
pub const KEPT_BYTES: u64 = 1_000_000_000;
/// Crossed values of two ends, such as `lower` and `upper`, whose valid pairs are stored.
pub const ORDERED_PAIRS: u64 = 1 << 22;
/// A round's proxes on the simplex must fit the loop budget of Mesa 22's lavapipe.
pub const REGRET_GRID: u32 = 256;
pub const CURVE_POINTS: u32 = 1000;
/// A table is held in memory, at 8 bytes a cell.
pub const TABLE_CELLS: usize = 100_000_000;
pub const DATA_FILE_BYTES: u64 = 1 << 30;
pub const SPEC_FILE_BYTES: u64 = 16 << 20;
/// Of a data value or a parameter, so that sums of squares stay within float32.
pub const MAGNITUDE: f64 = 1e12;
/// Drawing a row of a fitted market takes the square of this.
pub const FITTED_ASSETS: u32 = 1024;
/// Each degree of freedom is one more draw a row, and past this Student's t is all but normal.
pub const DEGREES_OF_FREEDOM: u32 = 100;
/// On the GPU, each group takes a pass over the weights.
pub const GROUPS: usize = 256;
/// A comparison keeps a kilobyte of each setting until the sweep ends.
pub const COMPARED_SETTINGS: u64 = 1 << 16;
/// Each margin is a stream of its own, whose learners cannot share a batch with the others'.
pub const MARGINS: u32 = 256;
/// Dual coordinate descent keeps 8 bytes for each training row, in every learner under way.
pub const DUAL_ROWS: u32 = 10_000_000;
/// The best weights in hindsight under squared loss take the cube of this, at each stop.
pub const HINDSIGHT_FEATURES: usize = 512;
/// `scripts/regretta-slurm` knows this too.
pub const SHARDS: u32 = 500;
/// Combinations of a block and its parts. Each takes several kilobytes for the whole run.
pub const GRIDS: usize = 100_000;
pub const THREADS: usize = 1024;
pub const PLOTS: usize = 64;
/// A walk-forward selection keeps every setting's metrics at the start of each.
pub const FOLDS: u32 = 100;
/// A walk-forward test, or a history of weights, reads them back after every round.
pub const REPLAYED_ROUNDS: u32 = 1_000_000;

/// Refuses a table of this size, before it is made.
pub fn check_cells(rows: usize, columns: usize) -> Result<(), String> {
    match rows.saturating_mul(columns) {
        ..=TABLE_CELLS => Ok(()),
        cells => Err(format!("{cells} cells are past the limit of {TABLE_CELLS}")),
    }
}
