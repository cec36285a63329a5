//! Says what `missing = "universe"` means for a spec: where its learners run, and which cannot.
//! `Spec::read` checks it, and `sweep` asks where to send each batch.

use super::document::SourceSpan;
use super::{DataSource, DataSpec, Grid, Spec};
use crate::error::Result;
use crate::learner::{Algorithm, Penalty, Structure};

impl Spec {
    fn has_universe(&self) -> bool {
        matches!(&self.data, Some(DataSpec { source: DataSource::File(file), .. }) if file.has_universe())
    }

    /// Whether learners of this structure run in float64 on the host, whatever the engine. The
    /// float32 engines take a fixed set of assets.
    pub(crate) fn runs_on_host(&self, structure: Structure) -> bool {
        structure.algorithm.runs_on_host() || self.has_universe()
    }

    /// Refuses the learners that need the same assets in every round.
    pub(super) fn check_universe(&self) -> Result<()> {
        use Algorithm::{EqualWeight, Greedy, Slait};
        let check = |Grid { structure, origin, .. }: &Grid| {
            let subject = match structure.algorithm {
                _ if self.evaluate.takes_weight_regret(*structure) => "weight regret",
                _ if structure.penalty == Penalty::Group => "penalty \"group\"",
                EqualWeight | Greedy | Slait => return Ok(()),
                algorithm if algorithm.runs_on_host() => structure.name(),
                _ => return Ok(()),
            };
            refuse(subject, origin)
        };
        self.settings.grids().iter().filter(|_| self.has_universe()).try_for_each(check)
    }
}

impl DataSpec {
    /// Refuses to draw rounds from a file whose assets come and go.
    pub(super) fn check_universe(&self, origin: &SourceSpan) -> Result<()> {
        match &self.source {
            DataSource::Fitted { file, .. } if file.has_universe() => {
                refuse("a fitted market", origin)
            }
            DataSource::File(file) if file.has_universe() && self.bootstrap.is_some() => {
                refuse("the bootstrap", origin)
            }
            _ => Ok(()),
        }
    }
}

fn refuse(subject: &str, origin: &SourceSpan) -> Result<()> {
    Err(origin.fault(format!("{subject} needs the same assets in every round, so it does not go with missing = \"universe\"")))
}
