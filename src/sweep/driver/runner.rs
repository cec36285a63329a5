//! Taking one portion through its rounds, in slices between which it can be saved or stopped.

use std::collections::VecDeque;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::Driver;
use crate::engine::{Backend, Field, Race, state_layout};
use crate::error::{Error, Result};
use crate::metrics::Block;
use crate::sweep::Records;
use crate::sweep::plan::{Portion, Tile};
use crate::sweep::slicer::{SLICE, Slicer};

/// A portion that was under way.
#[derive(Serialize, Deserialize)]
struct Snapshot {
    layout: u32,
    whole: Tile,
    /// Each batch that is done, with its learners' records.
    finished: Vec<(Tile, Vec<u8>)>,
    /// The first is the one that was paused.
    unfinished: VecDeque<Tile>,
    paused: Option<Paused>,
}

#[derive(Serialize, Deserialize)]
struct Paused {
    played: u32,
    /// The learners' figures at the stops so far.
    records: Vec<u8>,
    state: Vec<u8>,
}

pub struct Runner<'a> {
    driver: &'a Driver<'a>,
    backend: &'a dyn Backend,
    portion: &'a Portion,
    finished: Vec<(Tile, Block)>,
    unfinished: VecDeque<Tile>,
    saved: Instant,
}

impl<'a> Runner<'a> {
    pub fn new(driver: &'a Driver, backend: &'a dyn Backend, portion: &'a Portion) -> Self {
        let unfinished = portion.batches().collect();
        Self { driver, backend, portion, finished: Vec::new(), unfinished, saved: Instant::now() }
    }

    pub fn run(mut self) -> Result<Block> {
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

    fn race(&mut self, tile: &Tile, paused: Option<Paused>) -> Result<Block> {
        let Driver { sweep, appraiser, course, .. } = *self.driver;
        let (mut block, mut played, stops) = (sweep.block(tile), 0, &sweep.stops.all);
        let batch = sweep.batch(&block.settings, block.seeds.clone());
        let mut race = self.backend.start(&batch)?;
        if let Some(paused) = paused {
            played = paused.played;
            let reached = stops.partition_point(|&stop| stop <= played);
            block = Records::new(sweep).decode(&paused.records, tile, reached);
            race.restore(played, &paused.state)?;
            (course.progress)(tile.len() * u64::from(played));
        }

        let (appraisal, fields) =
            (appraiser.map(|it| it.begin(&batch)).transpose()?, Field::measured(&batch));
        let mut slicer =
            Slicer::new(&batch, course.keeper.map_or(SLICE, |keeper| keeper.interval().min(SLICE)));
        for &rounds in &stops[block.stops.len()..] {
            while played < rounds {
                self.pause_if_due(&mut *race, played, &block)?;
                played =
                    slicer.advance(played..rounds, |slice| race.advance(slice, course.progress))?;
            }
            let tallies = race.read(&fields)?;
            block.add_stop(&batch, &tallies, rounds);
            if let Some(appraisal) = &appraisal {
                appraisal.add_figures(&*race, &tallies, &mut block)?;
            }
        }
        Ok(block)
    }

    /// Saves the portion if it is time to, or if the run must stop.
    fn pause_if_due(&mut self, race: &mut dyn Race, played: u32, block: &Block) -> Result<()> {
        let must_stop = self.driver.must_stop();
        let has_progress = played > 0 || !self.finished.is_empty();
        let keeper = self
            .driver
            .course
            .keeper
            .filter(|keeper| must_stop || self.saved.elapsed() >= keeper.interval());
        if let Some(keeper) = keeper.filter(|_| has_progress) {
            let records = Records::new(self.driver.sweep);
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
                paused: state.map(|state| Paused { played, records: records.encode(block), state }),
            };
            keeper.save(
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

    /// Takes up a snapshot. If another version cut or saved the portion otherwise, it starts anew.
    fn load(&mut self) -> Result<Option<Paused>> {
        let Driver { sweep, course, .. } = *self.driver;
        let bytes =
            course.keeper.map(|keeper| keeper.load(self.portion.offset)).transpose()?.flatten();
        let snapshot = bytes.and_then(|bytes| postcard::from_bytes::<Snapshot>(&bytes).ok());
        let Some(snapshot) =
            snapshot.filter(|it| it.layout == self.layout() && it.whole == self.portion.tile)
        else {
            return Ok(None);
        };
        for (tile, records) in snapshot.finished {
            (course.progress)(tile.len() * u64::from(sweep.rounds));
            let block = Records::new(sweep).decode(&records, &tile, sweep.stops.all.len());
            self.finished.push((tile, block));
        }
        self.unfinished = snapshot.unfinished;
        Ok(snapshot.paused)
    }
}
