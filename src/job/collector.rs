//! This module turns blocks into table rows and a digest, for `Job` and the run writer. Workers
//! reduce blocks in parallel, and one thread collects the results in the sweep's order. Blocks from
//! an engine and from a checkpoint take one path, so a resumed or merged run has the same bits.

use crate::analysis::{Digest, DigestBuilder, PartialSetting, SummaryColumns, Watchlist};
use crate::engine::EngineKind;
use crate::error::Result;
use crate::metrics::ResultBlock;
use crate::report::{Destination, EncodedRows, TableBuilder, TableWriters};
use crate::spec::TableFormat;
use crate::sweep::Sweep;

/// Does the part of the work on a block that any thread can do.
pub struct BlockReducer<'a> {
    pub sweep: &'a Sweep,
    pub columns: TableBuilder<'a>,
    digests: DigestBuilder<'a>,
    /// The format of the large tables' files, if the run writes any.
    format: Option<TableFormat>,
}

/// A block's encoded table rows, with its contribution to the digest.
pub struct ReducedBlock<'a> {
    rows: EncodedRows<'a>,
    rest: ReducedSettings,
}

enum ReducedSettings {
    /// The digest of a block that has all seeds of its settings, and its number of learners.
    WholeSettings(Box<Digest>, u64),
    PartOfSetting(ResultBlock),
}

impl<'a> BlockReducer<'a> {
    pub fn new(
        sweep: &'a Sweep,
        engine: EngineKind,
        watchlist: Watchlist,
        has_files: bool,
    ) -> Self {
        Self {
            sweep,
            columns: TableBuilder::new(sweep, engine),
            digests: DigestBuilder::new(sweep, watchlist),
            format: has_files.then_some(sweep.spec.output.format),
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
        EncodedRows::new(results.into_iter().chain(others), self.format)
    }
}

/// Writes reduced blocks to the tables and merges their digests, which must be done in order.
pub struct BlockCollector<'a> {
    pub reducer: &'a BlockReducer<'a>,
    /// The tables being written, or `None` for a shard.
    tables: Option<TableWriters<'a>>,
    pub digest: Digest,
    /// How many learners the digest covers.
    pub learners: u64,
    /// The setting under way, if its seeds span several blocks.
    partial: PartialSetting,
    /// The blocks of the setting under way, which only `keep` needs.
    parts: Vec<ResultBlock>,
}

impl<'a> BlockCollector<'a> {
    pub fn new(reducer: &'a BlockReducer<'a>, tables: Option<TableWriters<'a>>) -> Self {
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

    /// Adds a digest that covers `learners` more learners.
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
    pub fn finish(self, destination: &mut Destination) -> Result<Digest> {
        let Self { reducer, tables, mut digest, .. } = self;
        reducer.digests.prune(&mut digest);
        if let Some(mut tables) = tables {
            for block in digest.kept.blocks() {
                let summaries = reducer.digests.summariser.summarise(block);
                tables.add(reducer.rows(Some(block), summaries.as_ref()))?;
            }
            tables.finish(destination)?;
        }
        Ok(digest)
    }
}
