//! From blocks of results to rows of tables and a digest. Workers reduce the blocks side by side,
//! and one thread collects what they make, in the sweep's order.
//!
//! It is all the same whether the blocks come from an engine or from a checkpoint, which is why a
//! resumed or merged run has the same bits.

use crate::analysis::{Analyst, Digest, PartialSetting, Summaries, Watchlist};
use crate::engine::EngineKind;
use crate::error::Result;
use crate::metrics::Block;
use crate::report::{Columns, Rows, Tables};
use crate::sweep::Sweep;

/// The work on a block that any thread can do.
pub struct Reducer<'a> {
    pub sweep: &'a Sweep,
    pub columns: Columns<'a>,
    analyst: Analyst<'a>,
}

/// What is left of a block.
pub struct Reduced<'a> {
    rows: Rows<'a>,
    rest: Rest,
}

enum Rest {
    /// With the number of its learners.
    WholeSettings(Box<Digest>, u64),
    PartOfSetting(Block),
}

impl<'a> Reducer<'a> {
    pub fn new(sweep: &'a Sweep, engine: EngineKind, watchlist: Watchlist) -> Self {
        Self {
            sweep,
            columns: Columns::new(sweep, engine),
            analyst: Analyst::new(sweep, watchlist),
        }
    }

    pub fn reduce(&self, block: Block) -> Reduced<'a> {
        let summaries = self.analyst.summariser.summarise(&block);
        // Under `keep`, it is not known until the end which rows will be written.
        let rows = match self.sweep.spec.keep() {
            None => self.rows(Some(&block), summaries.as_ref()),
            Some(_) => Rows::default(),
        };
        let rest = match summaries.map(|summaries| self.analyst.digest(&block, &summaries)) {
            Some(digest) => Rest::WholeSettings(Box::new(digest), block.learners() as u64),
            None => Rest::PartOfSetting(block),
        };
        Reduced { rows, rest }
    }

    fn rows(&self, block: Option<&Block>, summaries: Option<&Summaries>) -> Rows<'a> {
        let results = block.map(|block| self.columns.results(block));
        let others = summaries.into_iter().flat_map(|summaries| self.columns.summaries(summaries));
        Rows::new(results.into_iter().chain(others), self.sweep.spec.output.format)
    }
}

/// The work that must be done in order.
pub struct Collector<'a> {
    pub reducer: &'a Reducer<'a>,
    /// A shard has none.
    tables: Option<Tables<'a>>,
    pub digest: Digest,
    /// How many learners the digest covers.
    pub learners: u64,
    partial: PartialSetting,
    /// The blocks of that setting, which only `keep` needs.
    parts: Vec<Block>,
}

impl<'a> Collector<'a> {
    pub fn new(reducer: &'a Reducer<'a>, tables: Option<Tables<'a>>) -> Self {
        let (digest, partial) = Default::default();
        Self { reducer, tables, digest, learners: 0, partial, parts: Vec::new() }
    }

    pub fn add(&mut self, Reduced { rows, rest }: Reduced<'a>) -> Result<()> {
        self.write(rows)?;
        match rest {
            Rest::WholeSettings(digest, learners) => self.merge(*digest, learners),
            Rest::PartOfSetting(part) if self.reducer.sweep.spec.keep().is_some() => {
                return self.join(part);
            }
            Rest::PartOfSetting(part) => {
                let Reducer { sweep, analyst, .. } = self.reducer;
                if let Some(summaries) = analyst.summariser.carry(&mut self.partial, &part) {
                    self.merge(analyst.digest(&part, &summaries), sweep.spec.seeds().len().into());
                    self.write(self.reducer.rows(None, Some(&summaries)))?;
                }
            }
        }
        Ok(())
    }

    /// Adds the digest of so many other `learners`.
    pub fn merge(&mut self, digest: Digest, learners: u64) {
        self.reducer.analyst.merge(&mut self.digest, digest);
        self.learners += learners;
    }

    /// Holds a setting's parts until it is whole, as it may be one to keep.
    fn join(&mut self, part: Block) -> Result<()> {
        self.parts.push(part);
        let seeds: usize = self.parts.iter().map(Block::learners).sum();
        if seeds < self.reducer.sweep.spec.seeds().len() as usize {
            return Ok(());
        }
        let whole = Block::join_seeds(&std::mem::take(&mut self.parts));
        self.add(self.reducer.reduce(whole))
    }

    fn write(&mut self, rows: Rows<'a>) -> Result<()> {
        self.tables.as_mut().map_or(Ok(()), |tables| tables.add(rows))
    }

    /// Writes the rows that were kept, and completes the tables.
    pub fn finish(self) -> Result<Digest> {
        let Self { reducer, tables, mut digest, .. } = self;
        reducer.analyst.prune(&mut digest);
        if let Some(mut tables) = tables {
            for block in digest.kept.blocks() {
                let summaries = reducer.analyst.summariser.summarise(block);
                tables.add(reducer.rows(Some(block), summaries.as_ref()))?;
            }
            tables.finish()?;
        }
        Ok(digest)
    }
}
