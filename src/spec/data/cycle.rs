//! Reads the keys of `[data]` that describe cycles: a family to draw them from, or the rows of one.
//! `loading` builds the source from them.

use serde::Serialize;

use crate::data::cycle::CycleFamily;
use crate::data::market::WORST_RETURN;
use crate::data::{Cycle, Cycles};
use crate::error::Result;
use crate::limits;
use crate::spec::Task;
use crate::spec::document::{TomlNode, TomlValue};
use crate::spec::fields::TomlSection;

/// The default range of a return, in tracking.
const RETURNS: [f64; 2] = [-0.05, 0.05];

#[derive(Clone, Debug, Serialize)]
pub struct CycleSpec {
    pub rounds: u32,
    #[serde(flatten)]
    form: CycleForm,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
enum CycleForm {
    Drawn {
        features: u32,
        longest: u32,
        x: [f64; 2],
        /// The range of the targets, or `None` for labels.
        #[serde(skip_serializing_if = "Option::is_none")]
        y: Option<[f64; 2]>,
    },
    Given {
        #[serde(skip_serializing_if = "Option::is_none")]
        lead_in: Option<Vec<f64>>,
        rows: Vec<Vec<f64>>,
    },
}

impl CycleSpec {
    /// The spec of `rounds` rounds of one cycle.
    pub fn of(cycle: &Cycle, rounds: u32) -> Self {
        let (lead_in, rows) = (cycle.lead_in().map(Vec::from), cycle.repeated().map(Vec::from));
        Self { rounds, form: CycleForm::Given { lead_in, rows: rows.collect() } }
    }

    pub(super) fn read(section: &mut TomlSection, task: Task) -> Result<Self> {
        let rounds =
            section.read_or("rounds", 1000, |node| node.count("rounds", 1..=limits::ROUNDS))?;
        let form = match section.take("rows") {
            Some(rows) => CycleForm::read_given(&rows, section.take("lead_in"), task)?,
            None => CycleForm::read_drawn(section, task)?,
        };
        Ok(Self { rounds, form })
    }

    /// Whether each seed has a cycle of its own.
    pub fn is_drawn(&self) -> bool {
        matches!(self.form, CycleForm::Drawn { .. })
    }

    pub fn cycles(&self) -> Cycles {
        match self.form {
            CycleForm::Drawn { features, longest, x, y } => {
                let (y, has_labels) = (y.unwrap_or([-1.0, 1.0]), y.is_none());
                Cycles::Drawn(CycleFamily { features, longest, x, y, has_labels })
            }
            CycleForm::Given { ref lead_in, ref rows } => {
                Cycles::Listed(vec![Cycle::new(lead_in.as_deref(), rows.iter().map(Vec::as_slice))])
            }
        }
    }
}

impl CycleForm {
    fn read_drawn(section: &mut TomlSection, task: Task) -> Result<Self> {
        let mut count =
            |key, default, domain| section.read_or(key, default, |node| node.count(key, domain));
        let features = count("features", 1, 1..=limits::CYCLE_FEATURES)?;
        let longest = count("longest", 128, 2..=limits::PERIOD)?;
        let usual = if task == Task::Tracking { RETURNS } else { [-1.0, 1.0] };
        let mut range = |key| {
            section.read_or(key, usual, |node| match read_numbers(node, task)?[..] {
                [only] => Ok([only; 2]),
                [low, high] if low <= high => Ok([low, high]),
                _ => Err(node.origin.fault(format!("{key} is a number, or a range [low, high]"))),
            })
        };
        let x = range("x")?;
        let y = (task != Task::Classification).then(|| range("y")).transpose()?;
        Ok(Self::Drawn { features, longest, x, y })
    }

    fn read_given(node: &TomlNode, lead_in: Option<TomlNode>, task: Task) -> Result<Self> {
        let mut width = None;
        let mut read_row = |node: &TomlNode| {
            let row = read_numbers(node, task)?;
            let (features, most) = (row.len() - 1, limits::CYCLE_FEATURES);
            let fault = if !matches!(node.value, TomlValue::List(_)) || features == 0 {
                "a row is a list of its features and then its target, as in [1, -0.5]".into()
            } else if features > most as usize {
                format!("a cycle has at most {most} features")
            } else if *width.get_or_insert(row.len()) != row.len() {
                "this row is not as long as the first".into()
            } else if task == Task::Classification && row[features].abs() != 1.0 {
                "a row ends with its label, which is 1 or -1".into()
            } else {
                return Ok(row);
            };
            Err(node.origin.fault(fault))
        };
        let rows = node.one_or_more(&mut read_row)?;
        if rows.len() > limits::PERIOD as usize {
            return Err(node.origin.fault(format!("a cycle has at most {} rows", limits::PERIOD)));
        }
        Ok(Self::Given { lead_in: lead_in.as_ref().map(read_row).transpose()?, rows })
    }
}

fn read_numbers(node: &TomlNode, task: Task) -> Result<Vec<f64>> {
    node.one_or_more(|node| match node.number("a value", -limits::MAGNITUDE..=limits::MAGNITUDE)? {
        value if task == Task::Tracking && (value as f32) < WORST_RETURN => Err(node.origin.fault(format!(
            "a return is at least {WORST_RETURN}; for other numbers, set task = \"regression\""
        ))),
        value => Ok(value),
    })
}
