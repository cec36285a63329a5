//! Gives callers of the library any learner's weights. A sweep keeps none, so the learner is run
//! again alone. On the same engine, that gives the same bits as in the sweep.

use std::sync::atomic::{AtomicBool, Ordering};

use ndarray::Array1;

use super::{Replayer, Sweep};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::metrics::Outcome;
use crate::spec::Seeds;

impl Sweep {
    /// The weights with which a `setting` predicts after the last round on a `seed`, by default
    /// the spec's first. They follow [`Self::feature_names`], and any intercept comes last. A
    /// learner that diverged has none. Setting `stop` from another thread ends the work early.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if the sweep has no such setting or seed, and otherwise as [`Self::run`].
    pub fn weights(
        &self,
        engine: &Engine,
        setting: u64,
        seed: Option<u32>,
        stop: &AtomicBool,
    ) -> Result<Option<Array1<f64>>> {
        self.check_setting(setting)?;
        let seed = seed.unwrap_or(self.spec.seeds().get(0));
        let has_seed = match self.spec.seeds() {
            Seeds::Count(count) => seed < *count,
            Seeds::List(seeds) => seeds.contains(&seed),
        };
        if !has_seed {
            return Err(Error::Input(format!("the sweep has no seed {seed}")));
        }
        let should_stop = &|| stop.load(Ordering::Relaxed);
        Replayer { sweep: self, engine, should_stop }.last_weights(setting, seed)
    }
}

impl Outcome {
    /// This learner's [`Sweep::weights`], given the `sweep` and the `engine` that ran it.
    ///
    /// ```
    /// use ndarray::array;
    /// use regretta::{EngineKind, Spec, Sweep, Table};
    ///
    /// let spec = Spec::parse(
    ///     "task = 'regression'
    ///      learner = [{ algorithm = 'pa', epsilon = 0 }, { name = 'lax', algorithm = 'pa', epsilon = 1 }]",
    /// )?;
    /// let sweep = Sweep::with_table(spec, Table::new(array![[1.0], [2.0]], array![3.0, 6.0])?)?;
    /// let engine = sweep.engine(EngineKind::Cpu)?;
    /// let outcomes = sweep.run(&engine)?;
    ///
    /// assert_eq!([outcomes[0].name(), outcomes[1].name()], ["pa", "lax"]);
    /// // With ε = 1, each step stops 1 short of the target, so 2w = 5 in the end.
    /// assert_eq!(outcomes[1].weights(&sweep, &engine)?, Some(array![2.5]));
    /// # Ok::<(), regretta::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Sweep::weights`].
    pub fn weights(&self, sweep: &Sweep, engine: &Engine) -> Result<Option<Array1<f64>>> {
        sweep.weights(engine, self.setting, Some(self.seed), &AtomicBool::new(false))
    }
}
