//! This module builds and merges digests, which are all that stays in memory of a sweep's results
//! once their rows have passed. The collector in `job` calls it for each block.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::comparison::BaselineComparison;
use super::kept::{KeepQuota, KeptRows};
use super::{
    LeadersAndCounts, SeedSummariser, Selection, SettingSummary, Subject, SummaryColumns, Survey,
    Surveyor,
};
use crate::metrics::ResultBlock;
use crate::spec::{Goal, Spec};
use crate::sweep::Sweep;

/// What is known of some of a sweep's settings. Digests of different settings can be merged in any
/// order with the same result, so a run, a resumed run and merged shards all agree.
///
/// A checkpoint under `keep` stores it as it is, so a change to any type within needs a new version
/// in `job/checkpoint`.
#[derive(Default, Serialize, Deserialize)]
pub struct Digest {
    pub highlights: LeadersAndCounts,
    pub selection: Selection,
    pub comparison: BaselineComparison,
    /// The summaries of the settings on the [`Watchlist`].
    pub watched: BTreeMap<u64, SettingSummary>,
    /// The leading settings' rows, which are held only if the spec has `keep`.
    pub kept: KeptRows,
    /// A checkpoint stores this after the rest, which is all that its first version had.
    #[serde(skip)]
    pub survey: Survey,
}

/// What a digest is to hold, beyond what every digest does.
#[derive(Default)]
pub struct Watchlist {
    /// Settings whose summaries are wanted whatever their rank. The flag asks for the curve too.
    pub settings: BTreeMap<u64, bool>,
    pub subjects: BTreeSet<Subject>,
}

/// Makes and merges the digests of one sweep.
pub struct DigestBuilder<'a> {
    spec: &'a Spec,
    pub summariser: SeedSummariser<'a>,
    goals: Vec<Goal>,
    watched: BTreeMap<u64, bool>,
    surveyor: Surveyor<'a>,
    /// The cost that a setting must beat in each ranking to be kept. It saves the workers from
    /// copying rows that are beaten already, and changes no result.
    cutoffs: Mutex<Vec<f64>>,
}

impl<'a> DigestBuilder<'a> {
    pub fn new(sweep: &'a Sweep, watchlist: Watchlist) -> Self {
        let goals: Vec<Goal> = sweep.spec.leading_metrics().into_iter().map(Goal::usual).collect();
        let cutoffs = vec![f64::INFINITY; goals.len()].into();
        Self {
            spec: &sweep.spec,
            summariser: SeedSummariser::new(sweep),
            goals,
            watched: watchlist.settings,
            surveyor: Surveyor::new(
                &sweep.spec,
                &(&watchlist.subjects | &Subject::of_every_run(&sweep.spec)),
            ),
            cutoffs,
        }
    }

    /// Makes the digest of a block, which must come later in the sweep than all blocks merged so
    /// far. Only `keep` needs the block itself.
    pub fn digest(&self, block: &ResultBlock, summaries: &SummaryColumns) -> Digest {
        let Spec { select, compare, .. } = self.spec;
        let settings = summaries.settings;
        let watched = self.watched.range(settings[0]..=settings[settings.len() - 1]);
        let watched = watched.filter_map(|(&setting, &has_curve)| {
            let row = settings.binary_search(&setting).ok()?;
            Some((
                setting,
                if has_curve { summaries.get_with_curve(row) } else { summaries.get(row) },
            ))
        });
        let selection = select.as_ref().map(|it| Selection::of(summaries, it)).unwrap_or_default();
        let kept = self.quota(&selection).map(|quota| {
            let cutoffs = self.cutoffs.lock().expect("nothing panics with the lock").clone();
            KeptRows::of(block, summaries, &quota, &cutoffs)
        });
        Digest {
            highlights: LeadersAndCounts::of(summaries, &self.goals),
            selection,
            comparison: compare
                .as_ref()
                .map(|it| BaselineComparison::of(summaries, it))
                .unwrap_or_default(),
            watched: watched.collect(),
            kept: kept.unwrap_or_default(),
            survey: self.surveyor.of_summaries(summaries),
        }
    }

    pub fn merge(&self, digest: &mut Digest, other: Digest) {
        digest.highlights.merge(other.highlights, &self.goals);
        if let Some(select) = &self.spec.select {
            digest.selection.merge(other.selection, select, self.spec);
        }
        digest.comparison.merge(other.comparison);
        digest.watched.extend(other.watched);
        digest.survey.merge(other.survey);
        digest.kept.merge(other.kept);
        if digest.kept.is_due() {
            self.prune(digest);
        }
    }

    /// Drops the rows that are no longer among the leaders.
    pub fn prune(&self, digest: &mut Digest) {
        if let Some(quota) = self.quota(&digest.selection) {
            let cutoffs = digest.kept.prune(&quota);
            *self.cutoffs.lock().expect("nothing panics with the lock") = cutoffs;
        }
    }

    fn quota(&self, selection: &Selection) -> Option<KeepQuota<'_>> {
        let also = self.spec.select.iter().flat_map(|select| &select.also).copied();
        let pinned = also.chain(selection.chosen.as_ref().map(|chosen| chosen.setting));
        Some(KeepQuota { places: self.spec.keep()?, goals: &self.goals, pinned: pinned.collect() })
    }
}
