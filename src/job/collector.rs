//! From blocks of results to rows of tables and a digest. Workers reduce the blocks side by side,
//! and one thread collects what they make, in the sweep's order.
//!
//! It is all the same whether the blocks come from an engine or from a checkpoint, which is why a
//! resumed or merged run has the same bits.

use crate::analysis::{Digest, DigestBuilder, PartialSetting, SummaryColumns, Watchlist};
use crate::engine::EngineKind;
use crate::error::Result;
use crate::metrics::ResultBlock;
use crate::report::{EncodedRows, TableBuilder, Tables};
use crate::sweep::Sweep;

/// The work on a block that any thread can do.
pub struct BlockReducer<'a> {
    pub sweep: &'a Sweep,
    pub columns: TableBuilder<'a>,
    digests: DigestBuilder<'a>,
}

/// What is left of a block.
pub struct ReducedBlock<'a> {
    rows: EncodedRows<'a>,
    rest: ReducedSettings,
}

enum ReducedSettings {
    /// With the number of its learners.
    WholeSettings(Box<Digest>, u64),
    PartOfSetting(ResultBlock),
}

impl<'a> BlockReducer<'a> {
    pub fn new(sweep: &'a Sweep, engine: EngineKind, watchlist: Watchlist) -> Self {
        Self {
            sweep,
            columns: TableBuilder::new(sweep, engine),
            digests: DigestBuilder::new(sweep, watchlist),
        }
    }

    pub fn reduce(&self, block: ResultBlock) -> ReducedBlock<'a> {
        let summaries = self.digests.summariser.summarise(&block);
        // Under `keep`, it is not known until the end which rows will be written.
        let rows = match self.sweep.spec.keep() {
            None => self.rows(Some(&block), summaries.as_ref()),
            Some(_) => EncodedRows::default(),
        };
        let rest = match summaries.map(|summaries| self.digests.digest(&block, &summaries)) {
            Some(digest) => {
                ReducedSettings::WholeSettings(Box::new(digest), block.learners() as u64)
            }
            None => ReducedSettings::PartOfSetting(block),
        };
        ReducedBlock { rows, rest }
    }

    fn rows(
        &self,
        block: Option<&ResultBlock>,
        summaries: Option<&SummaryColumns>,
    ) -> EncodedRows<'a> {
        let results = block.map(|block| self.columns.results(block));
        let others = summaries.into_iter().flat_map(|summaries| self.columns.summaries(summaries));
        EncodedRows::new(results.into_iter().chain(others), self.sweep.spec.output.format)
    }
}

/// The work that must be done in order.
pub struct Collector<'a> {
    pub reducer: &'a BlockReducer<'a>,
    /// A shard has none.
    tables: Option<Tables<'a>>,
    pub digest: Digest,
    /// How many learners the digest covers.
    pub learners: u64,
    partial: PartialSetting,
    /// The blocks of that setting, which only `keep` needs.
    parts: Vec<ResultBlock>,
}

impl<'a> Collector<'a> {
    pub fn new(reducer: &'a BlockReducer<'a>, tables: Option<Tables<'a>>) -> Self {
        let (digest, partial) = Default::default();
        Self { reducer, tables, digest, learners: 0, partial, parts: Vec::new() }
    }

    pub fn add(&mut self, ReducedBlock { rows, rest }: ReducedBlock<'a>) -> Result<()> {
        self.write(rows)?;
        match rest {
            ReducedSettings::WholeSettings(digest, learners) => self.merge(*digest, learners),
            ReducedSettings::PartOfSetting(part) if self.reducer.sweep.spec.keep().is_some() => {
                return self.join(part);
            }
            ReducedSettings::PartOfSetting(part) => {
                let BlockReducer { sweep, digests, .. } = self.reducer;
                if let Some(summaries) = digests.summariser.carry(&mut self.partial, &part) {
                    self.merge(digests.digest(&part, &summaries), sweep.spec.seeds().len().into());
                    self.write(self.reducer.rows(None, Some(&summaries)))?;
                }
            }
        }
        Ok(())
    }

    /// Adds the digest of so many other `learners`.
    pub fn merge(&mut self, digest: Digest, learners: u64) {
        self.reducer.digests.merge(&mut self.digest, digest);
        self.learners += learners;
    }

    /// Holds a setting's parts until it is whole, as it may be one to keep.
    fn join(&mut self, part: ResultBlock) -> Result<()> {
        self.parts.push(part);
        let seeds: usize = self.parts.iter().map(ResultBlock::learners).sum();
        if seeds < self.reducer.sweep.spec.seeds().len() as usize {
            return Ok(());
        }
        let whole = ResultBlock::join_seeds(&std::mem::take(&mut self.parts));
        self.add(self.reducer.reduce(whole))
    }

    fn write(&mut self, rows: EncodedRows<'a>) -> Result<()> {
        self.tables.as_mut().map_or(Ok(()), |tables| tables.add(rows))
    }

    /// Writes the rows that were kept, and completes the tables.
    pub fn finish(self) -> Result<Digest> {
        let Self { reducer, tables, mut digest, .. } = self;
        reducer.digests.prune(&mut digest);
        if let Some(mut tables) = tables {
            for block in digest.kept.blocks() {
                let summaries = reducer.digests.summariser.summarise(block);
                tables.add(reducer.rows(Some(block), summaries.as_ref()))?;
            }
            tables.finish()?;
        }
        Ok(digest)
    }
}
