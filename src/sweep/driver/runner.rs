//! Takes one portion through its rounds, in slices between which it can be saved or stopped. Each
//! of the driver's threads calls this for its portions in turn.

use std::collections::VecDeque;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::Driver;
use crate::engine::{Backend, Race, TallyField, state_layout};
use crate::error::{Error, Result};
use crate::metrics::ResultBlock;
use crate::sweep::RecordCodec;
use crate::sweep::plan::{Portion, Tile};
use crate::sweep::slicer::{SLICE, TimeSlicer};

/// The saved state of a portion that was under way.
#[derive(Serialize, Deserialize)]
struct Snapshot {
    layout: u32,
    whole: Tile,
    /// Each batch that is done, with its learners' records.
    finished: Vec<(Tile, Vec<u8>)>,
    /// The batches still to finish. The first is the one that was paused.
    unfinished: VecDeque<Tile>,
    paused: Option<PausedBatch>,
}

#[derive(Serialize, Deserialize)]
struct PausedBatch {
    played: u32,
    /// The learners' metrics at the stops so far.
    records: Vec<u8>,
    state: Vec<u8>,
}

/// Races a portion's batches one by one, and halves any for which the engine lacks memory.
pub struct PortionRunner<'a> {
    driver: &'a Driver<'a>,
    backend: &'a dyn Backend,
    portion: &'a Portion,
    finished: Vec<(Tile, ResultBlock)>,
    unfinished: VecDeque<Tile>,
    saved: Instant,
}

impl<'a> PortionRunner<'a> {
    pub fn new(driver: &'a Driver, backend: &'a dyn Backend, portion: &'a Portion) -> Self {
        let unfinished = portion.batches().collect();
        Self { driver, backend, portion, finished: Vec::new(), unfinished, saved: Instant::now() }
    }

    pub fn run(mut self) -> Result<ResultBlock> {
        let (mut paused, mut most_learners) = (self.load()?, u64::MAX);
        while let Some(tile) = self.unfinished.front().cloned() {
            match (tile.len() <= most_learners).then(|| self.race(&tile, paused.take())) {
                Some(Ok(block)) => {
                    self.finished.extend(self.unfinished.pop_front().zip(Some(block)))
                }
                Some(Err(Error::Memory(_))) if tile.len() > 1 => {
                    most_learners = tile.len().div_ceil(2)
                }
                Some(Err(error)) => return Err(error),
                None => {
                    self.unfinished.pop_front();
                    tile.halves()
                        .into_iter()
                        .rev()
                        .for_each(|half| self.unfinished.push_front(half));
                }
            }
        }
        if self.finished.len() == 1 {
            return Ok(self.finished.remove(0).1);
        }
        let whole = &self.portion.tile;
        let corner = |Tile { settings, streams }: &Tile| {
            let stream = streams.start - whole.streams.start;
            [(settings.start - whole.settings.start) as usize, stream as usize]
        };
        let parts: Vec<_> = self.finished.iter().map(|(tile, part)| (corner(tile), part)).collect();
        let mut block = self.driver.sweep.block(whole);
        block.fill_from(&parts);
        Ok(block)
    }

    fn race(&mut self, tile: &Tile, paused: Option<PausedBatch>) -> Result<ResultBlock> {
        let Driver { sweep, evaluator, options, .. } = *self.driver;
        let (mut block, mut played, stops) = (sweep.block(tile), 0, &sweep.stops.all);
        let batch = sweep.batch(&block.settings, block.seeds.clone());
        let mut race = self.backend.start(&batch)?;
        if let Some(paused) = paused {
            played = paused.played;
            let reached = stops.partition_point(|&stop| stop <= played);
            block = RecordCodec::new(sweep).decode(&paused.records, tile, reached);
            race.restore(played, &paused.state)?;
            (options.progress)(tile.len() * u64::from(played));
        }

        let (evaluation, fields) =
            (evaluator.map(|it| it.begin(&batch)).transpose()?, TallyField::measured(&batch));
        let mut slicer = TimeSlicer::new(
            &batch,
            options.store.map_or(SLICE, |store| store.interval().min(SLICE)),
        );
        for &rounds in &stops[block.stops.len()..] {
            while played < rounds {
                self.pause_if_due(&mut *race, played, &block)?;
                played = slicer
                    .advance(played..rounds, |slice| race.advance(slice, options.progress))?;
            }
            let tallies = race.read(&fields)?;
            block.add_stop(&batch, &tallies, rounds);
            if let Some(evaluation) = &evaluation {
                evaluation.add_metrics(&*race, &tallies, &mut block)?;
            }
        }
        Ok(block)
    }

    /// Saves the portion if it is time to, or if the run must stop.
    fn pause_if_due(
        &mut self,
        race: &mut dyn Race,
        played: u32,
        block: &ResultBlock,
    ) -> Result<()> {
        let must_stop = self.driver.must_stop();
        let has_progress = played > 0 || !self.finished.is_empty();
        let store = self
            .driver
            .options
            .store
            .filter(|store| must_stop || self.saved.elapsed() >= store.interval());
        if let Some(store) = store.filter(|_| has_progress) {
            let records = RecordCodec::new(self.driver.sweep);
            let state = (played > 0).then(|| race.save()).transpose()?;
            let snapshot = Snapshot {
                layout: self.layout(),
                whole: self.portion.tile.clone(),
                finished: self
                    .finished
                    .iter()
                    .map(|(tile, block)| (tile.clone(), records.encode(block)))
                    .collect(),
                unfinished: self.unfinished.clone(),
                paused: state.map(|state| PausedBatch {
                    played,
                    records: records.encode(block),
                    state,
                }),
            };
            store.save(
                self.portion.offset,
                &postcard::to_stdvec(&snapshot).expect("a snapshot is numbers, and lists of them"),
            )?;
            self.saved = Instant::now();
        }
        if must_stop { Err(Error::Interrupted) } else { Ok(()) }
    }

    fn layout(&self) -> u32 {
        state_layout(self.driver.sweep.observers(self.portion.structure))
    }

    /// Resumes from the portion's snapshot, if any. A snapshot that another version cut or laid out
    /// differently is ignored.
    fn load(&mut self) -> Result<Option<PausedBatch>> {
        let Driver { sweep, options, .. } = *self.driver;
        let bytes =
            options.store.map(|store| store.load(self.portion.offset)).transpose()?.flatten();
        let snapshot = bytes.and_then(|bytes| postcard::from_bytes::<Snapshot>(&bytes).ok());
        let Some(snapshot) =
            snapshot.filter(|it| it.layout == self.layout() && it.whole == self.portion.tile)
        else {
            return Ok(None);
        };
        for (tile, records) in snapshot.finished {
            (options.progress)(tile.len() * u64::from(sweep.rounds));
            let block = RecordCodec::new(sweep).decode(&records, &tile, sweep.stops.all.len());
            self.finished.push((tile, block));
        }
        self.unfinished = snapshot.unfinished;
        Ok(snapshot.paused)
    }
}
