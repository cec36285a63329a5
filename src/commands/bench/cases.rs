//! Defines the sweeps that `regretta bench` times when it is given no spec. `suite` and `whole_run`
//! choose their sizes.

use std::path::Path;

use crate::error::Result;
use crate::named::named_enum;
use crate::spec::Spec;
use crate::sweep::Sweep;

named_enum! {
    /// Whether the learners differ in λ on one stream, or in their streams under one λ.
    pub enum StreamSharing {
        Shared = "shared",
        Own = "own",
    }
}

/// The standard job, at some size: APAS on the simplex with log-return, for 200 rounds.
#[derive(Clone, Copy, Debug)]
pub struct BenchCase {
    pub streams: StreamSharing,
    pub features: u32,
    pub learners: u32,
}

impl BenchCase {
    pub const FEATURES: [u32; 3] = [100, 500, 5000];
    pub const ROUNDS: u32 = 200;

    /// Cases that grow fourfold up to a million learners, or fewer if there are many features.
    pub fn spacing(streams: StreamSharing, features: u32) -> impl Iterator<Item = Self> {
        let sizes = (2..=10).map(|power| 4_u32.pow(power));
        let fits = move |&learners: &u32| u64::from(learners) * u64::from(features) < 1 << 29;
        sizes.filter(fits).map(move |learners| Self { streams, features, learners })
    }

    /// The standard job itself, with the given number of learners.
    pub fn standard(learners: u32) -> Self {
        Self { streams: StreamSharing::Shared, features: Self::FEATURES[0], learners }
    }

    pub fn spec(self, overrides: &[String]) -> Result<Spec> {
        let Self { features, learners, .. } = self;
        let (seeds, lambda) = match self.streams {
            StreamSharing::Shared => (1, format!("{{ log = [1e-3, 0.2], count = {learners} }}")),
            StreamSharing::Own => (learners, "0.01".into()),
        };
        let text = format!(
            "data = {{ assets = {features}, rounds = {}, seeds = {seeds} }}
             learner = [{{ algorithm = 'apas', lambda = {lambda} }}]",
            Self::ROUNDS
        );
        Spec::with_overrides("the standard job", &text, overrides, Path::new(""))
    }

    pub fn sweep(self) -> Result<Sweep> {
        Sweep::new(self.spec(&[])?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_standard_job_is_among_the_cases() {
        let file =
            Spec::load(concat!(env!("CARGO_MANIFEST_DIR"), "/experiments/standard.toml"), &[])
                .unwrap();
        assert_eq!(BenchCase::standard(65536).spec(&[]).unwrap().resolved(), file.resolved());
        assert!(BenchCase::spacing(StreamSharing::Shared, 100).any(|case| case.learners == 65536));
    }
}
