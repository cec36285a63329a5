//! The sweeps that `regretta bench` times.

use crate::error::Result;
use crate::named::{Named, named_enum};
use crate::spec::Spec;
use crate::sweep::Sweep;

named_enum! {
    /// Whether the learners differ in λ on one stream, or in their streams under one λ.
    pub enum Streams {
        Shared = "shared",
        Own = "own",
    }
}

/// The standard job, at some size: APAS on the simplex with log-return, for 200 rounds.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub streams: Streams,
    pub features: u32,
    pub learners: u32,
}

impl Case {
    pub const FEATURES: [u32; 3] = [100, 500, 5000];

    /// For each width and kind of streams, cases that grow fourfold up to a million learners, or
    /// fewer if they are wide.
    pub fn ladders() -> impl Iterator<Item = Vec<Self>> {
        let ladder = |features: u32, streams| {
            let sizes = (2..=10).map(|power| 4_u32.pow(power));
            let sizes =
                sizes.filter(|&learners| u64::from(learners) * u64::from(features) < 1 << 29);
            sizes.map(|learners| Self { streams, features, learners }).collect()
        };
        Self::FEATURES.into_iter().flat_map(move |features| {
            Streams::ALL.iter().map(move |&streams| ladder(features, streams))
        })
    }

    pub fn sweep(self) -> Result<Sweep> {
        let Self { features, learners, .. } = self;
        let (seeds, lambda) = match self.streams {
            Streams::Shared => (1, format!("{{ log = [1e-3, 0.2], count = {learners} }}")),
            Streams::Own => (learners, "0.01".into()),
        };
        Sweep::new(Spec::parse(&format!(
            "data = {{ assets = {features}, rounds = 200, seeds = {seeds} }}
             learner = [{{ algorithm = 'apas', lambda = {lambda} }}]"
        ))?)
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
        let mut cases = Case::ladders().flatten().map(|case| case.sweep().unwrap().spec.resolved());
        assert!(cases.any(|case| case == file.resolved()));
    }
}
