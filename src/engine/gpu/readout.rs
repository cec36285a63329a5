//! Finds the 32-bit words of the device's records that hold the wanted tally fields, and decodes
//! them once they are gathered. `GpuRace::read` calls it.

use std::mem::offset_of;

use bytemuck::Pod;

use super::records::{BacktestSums, GatheredWord, GridPoint, Tally};
use crate::engine::{Tallies, TallyField};

/// The buffers that hold records, in the order of the gather kernel's sources.
enum RecordBuffer {
    Tallies,
    Trades,
    Points,
}

/// How a field is stored.
#[derive(Clone, Copy)]
enum FieldEncoding {
    Count,
    Number,
    /// A Kahan sum: two floats that add up to the field.
    Sum,
}

/// The words to gather for some fields. The first two are always the faults and the rounds played,
/// which tell whether the kernel did its work.
pub struct TallyReadback<'a> {
    fields: &'a [TallyField],
    learners: usize,
    pub words: Vec<GatheredWord>,
    kinds: Vec<FieldEncoding>,
}

impl<'a> TallyReadback<'a> {
    pub fn new(fields: &'a [TallyField], learners: usize) -> Self {
        let mut words = [offset_of!(Tally, faults), offset_of!(Tally, rounds_played)]
            .map(|offset| word::<Tally>(RecordBuffer::Tallies, offset))
            .to_vec();
        let add = |&field: &TallyField| {
            let (word, kind) = locate(field, learners);
            words.push(word);
            words.extend(
                matches!(kind, FieldEncoding::Sum)
                    .then_some(GatheredWord { first: word.first + 1, ..word }),
            );
            kind
        };
        let kinds = fields.iter().map(add).collect();
        Self { fields, learners, words, kinds }
    }

    /// The size of the gathered columns.
    pub fn bytes(&self) -> usize {
        self.words.len() * self.learners * size_of::<u32>()
    }

    /// Each learner's faults, the rounds that each has played, and the fields.
    pub fn decode<'w>(&self, gathered: &'w [u32]) -> (&'w [u32], &'w [u32], Tallies) {
        let mut columns = gathered.chunks(self.learners);
        let mut next = || columns.next().expect("each word has a column");
        let (faults, rounds_played) = (next(), next());
        let number = |&bits: &u32| f64::from(f32::from_bits(bits));
        let fields = self.kinds.iter().map(|kind| match kind {
            FieldEncoding::Count => next().iter().map(|&count| count.into()).collect(),
            FieldEncoding::Number => next().iter().map(number).collect(),
            FieldEncoding::Sum => {
                next().iter().zip(next()).map(|(a, b)| number(a) + number(b)).collect()
            }
        });
        (faults, rounds_played, Tallies::new(self.fields, fields))
    }
}

/// The most bytes that are gathered for one learner.
pub fn most_bytes(grid_points: usize) -> usize {
    size_of::<Tally>() + size_of::<BacktestSums>() + grid_points * size_of::<GridPoint>()
}

fn word<Record: Pod>(source: RecordBuffer, offset: usize) -> GatheredWord {
    let [first, stride] = [offset, size_of::<Record>()].map(|bytes| (bytes / 4) as u32);
    GatheredWord { source: source as u32, first, stride }
}

fn locate(field: TallyField, learners: usize) -> (GatheredWord, FieldEncoding) {
    let tally = |offset, kind| (word::<Tally>(RecordBuffer::Tallies, offset), kind);
    let trades = |offset, kind| (word::<BacktestSums>(RecordBuffer::Trades, offset), kind);
    match field {
        TallyField::Epsilon => tally(offset_of!(Tally, epsilon), FieldEncoding::Number),
        TallyField::Prediction => tally(offset_of!(Tally, prediction), FieldEncoding::Number),
        TallyField::Updates => tally(offset_of!(Tally, updates), FieldEncoding::Count),
        TallyField::DivergedIn => tally(offset_of!(Tally, diverged_in), FieldEncoding::Count),
        TallyField::SquaredError => tally(offset_of!(Tally, squared_error), FieldEncoding::Sum),
        TallyField::ExcessReturn => tally(offset_of!(Tally, excess_return), FieldEncoding::Sum),
        TallyField::Mistakes => tally(offset_of!(Tally, mistakes), FieldEncoding::Count),
        TallyField::Loss => tally(offset_of!(Tally, loss), FieldEncoding::Sum),
        TallyField::Cost => tally(offset_of!(Tally, cost), FieldEncoding::Sum),
        TallyField::Peak => tally(offset_of!(Tally, peak), FieldEncoding::Number),
        TallyField::SteepestGradient | TallyField::SteepestDerivative => {
            tally(offset_of!(Tally, steepest), FieldEncoding::Number)
        }
        TallyField::MixabilityGap => tally(offset_of!(Tally, mixability_gap), FieldEncoding::Sum),
        TallyField::Traded => trades(offset_of!(BacktestSums, traded), FieldEncoding::Sum),
        TallyField::NetExcess => trades(offset_of!(BacktestSums, net_excess), FieldEncoding::Sum),
        TallyField::Active => trades(offset_of!(BacktestSums, active_sum), FieldEncoding::Sum),
        TallyField::ActiveSquares => {
            trades(offset_of!(BacktestSums, active_squares), FieldEncoding::Sum)
        }
        TallyField::Holdings => trades(offset_of!(BacktestSums, holdings), FieldEncoding::Sum),
        TallyField::Drawdown => trades(offset_of!(BacktestSums, drawdown), FieldEncoding::Number),
        TallyField::Deepest => trades(offset_of!(BacktestSums, deepest), FieldEncoding::Number),
        TallyField::Against(point) => {
            let earlier_points = point as usize * learners * size_of::<GridPoint>();
            (
                word::<GridPoint>(
                    RecordBuffer::Points,
                    earlier_points + offset_of!(GridPoint, regret),
                ),
                FieldEncoding::Sum,
            )
        }
        TallyField::Dual => unreachable!("learners with dual variables run on the host"),
    }
}
