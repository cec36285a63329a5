//! Which words of the learners' records hold some fields, and the fields from those words.

use std::mem::offset_of;

use bytemuck::Pod;

use super::records::{Point, Tally, Trades, Word};
use crate::engine::{Field, Tallies};

/// The buffers that hold records, in the order in which they are gathered from.
enum Source {
    Tallies,
    Trades,
    Points,
}

/// How a field is stored.
#[derive(Clone, Copy)]
enum Kind {
    Count,
    Number,
    /// Two numbers, whose sum is the field.
    Sum,
}

/// Which words to gather. The first two columns tell whether the kernel did its work.
pub struct Readout<'a> {
    fields: &'a [Field],
    learners: usize,
    pub words: Vec<Word>,
    kinds: Vec<Kind>,
}

impl<'a> Readout<'a> {
    pub fn new(fields: &'a [Field], learners: usize) -> Self {
        let mut words = [offset_of!(Tally, faults), offset_of!(Tally, rounds_played)]
            .map(|offset| word::<Tally>(Source::Tallies, offset))
            .to_vec();
        let add = |&field: &Field| {
            let (word, kind) = locate(field, learners);
            words.push(word);
            words.extend(
                matches!(kind, Kind::Sum).then_some(Word { first: word.first + 1, ..word }),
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
            Kind::Count => next().iter().map(|&count| count.into()).collect(),
            Kind::Number => next().iter().map(number).collect(),
            Kind::Sum => next().iter().zip(next()).map(|(a, b)| number(a) + number(b)).collect(),
        });
        (faults, rounds_played, Tallies::new(self.fields, fields))
    }
}

/// The most bytes that are gathered for one learner.
pub fn most_bytes(grid_points: usize) -> usize {
    size_of::<Tally>() + size_of::<Trades>() + grid_points * size_of::<Point>()
}

fn word<Record: Pod>(source: Source, offset: usize) -> Word {
    let [first, stride] = [offset, size_of::<Record>()].map(|bytes| (bytes / 4) as u32);
    Word { source: source as u32, first, stride }
}

fn locate(field: Field, learners: usize) -> (Word, Kind) {
    let tally = |offset, kind| (word::<Tally>(Source::Tallies, offset), kind);
    let trades = |offset, kind| (word::<Trades>(Source::Trades, offset), kind);
    match field {
        Field::Epsilon => tally(offset_of!(Tally, epsilon), Kind::Number),
        Field::Prediction => tally(offset_of!(Tally, prediction), Kind::Number),
        Field::Updates => tally(offset_of!(Tally, updates), Kind::Count),
        Field::DivergedIn => tally(offset_of!(Tally, diverged_in), Kind::Count),
        Field::SquaredError => tally(offset_of!(Tally, squared_error), Kind::Sum),
        Field::ExcessReturn => tally(offset_of!(Tally, excess_return), Kind::Sum),
        Field::Mistakes => tally(offset_of!(Tally, mistakes), Kind::Count),
        Field::Loss => tally(offset_of!(Tally, loss), Kind::Sum),
        Field::Cost => tally(offset_of!(Tally, cost), Kind::Sum),
        Field::Peak => tally(offset_of!(Tally, peak), Kind::Number),
        Field::SteepestGradient | Field::SteepestDerivative => {
            tally(offset_of!(Tally, steepest), Kind::Number)
        }
        Field::MixabilityGap => tally(offset_of!(Tally, mixability_gap), Kind::Sum),
        Field::Traded => trades(offset_of!(Trades, traded), Kind::Sum),
        Field::NetExcess => trades(offset_of!(Trades, net_excess), Kind::Sum),
        Field::Active => trades(offset_of!(Trades, active_sum), Kind::Sum),
        Field::ActiveSquares => trades(offset_of!(Trades, active_squares), Kind::Sum),
        Field::Holdings => trades(offset_of!(Trades, holdings), Kind::Sum),
        Field::Drawdown => trades(offset_of!(Trades, drawdown), Kind::Number),
        Field::Deepest => trades(offset_of!(Trades, deepest), Kind::Number),
        Field::Against(point) => {
            let earlier_points = point as usize * learners * size_of::<Point>();
            (word::<Point>(Source::Points, earlier_points + offset_of!(Point, regret)), Kind::Sum)
        }
        Field::Dual => unreachable!("learners with dual variables run on the host"),
    }
}
