//! Expands one `[[learner]]` block into a grid for each structure that it names. `Spec::read` calls
//! this for each block.

use std::sync::Arc;

use super::axis::{Axis, RandomSearch};
use super::choices::PartChoices;
use super::document::{SourceSpan, TomlNode};
use super::factor::{GridFactor, TiedAxes};
use super::fields::TomlSection;
use super::grid::Grid;
use super::terms::PenaltyTermsSpec;
use super::{DataSpec, Spec};
use crate::error::Result;
use crate::learner::{Algorithm, Loss, Parameter, Part};
use crate::named::Named;

pub struct LearnerBlock {
    pub origin: SourceSpan,
    pub grids: Vec<Grid>,
    /// How many settings were left out as invalid, and why.
    pub left_out: Vec<(u64, String)>,
    /// The block with its defaults filled in.
    pub resolved: serde_json::Value,
}

impl LearnerBlock {
    /// Reads a block of `spec`, whose `[data]` and `[evaluate]` have been read.
    pub fn read(node: TomlNode, spec: &Spec) -> Result<Self> {
        let (task, takes_regret) = (spec.task, spec.evaluate.takes_regret());
        let margins = spec.data.as_ref().and_then(DataSpec::margins);
        let keys = [
            vec!["name", "algorithm"],
            Part::names(),
            Parameter::names(),
            vec!["rho", "groups", "zip", "samples", "search_seed"],
        ];
        let mut section = TomlSection::new(node, &keys.concat())?;
        let origin = section.origin.clone();
        let choices = PartChoices::read(&mut section, task)?;
        let structures = choices.structures();
        let terms = Arc::new(PenaltyTermsSpec::read(&mut section, &structures)?);
        let is_used =
            |parameter| structures.iter().any(|structure| structure.uses(parameter, takes_regret));
        let ties = TiedAxes::read(&mut section)?;
        let axes = read_axes(section, ties.search, is_used)?;
        ties.check(&axes, &origin)?;

        let (mut grids, mut left_out) = (Vec::new(), Vec::new());
        for &structure in &structures {
            let used: Vec<&Axis> = margins
                .into_iter()
                .chain(axes.iter().filter(|axis| structure.uses(axis.parameter, takes_regret)))
                .collect();
            let crossed = ties.crossings(&used);
            if let Some(fault) = task.fault(structure).or_else(|| structure.fault()) {
                left_out.push((crossed, fault));
                continue;
            }

            let factors = ties.factors(&used, &origin)?;
            let faults: Vec<String> = factors.iter().filter_map(GridFactor::fault).collect();
            let grid = Grid::new(&choices, structure, factors, terms.clone(), origin.clone());
            check_l2(&grid, takes_regret)?;
            left_out.extend(
                (grid.len() < crossed).then(|| (crossed - grid.len(), faults.join(", or "))),
            );
            grids.extend((grid.len() > 0).then_some(grid));
        }
        if grids.is_empty() {
            return Err(origin.fault(format!("the block has no valid setting: {}", left_out[0].1)));
        }
        let numbers = axes.iter().map(|axis| (axis.parameter.name(), axis.to_json()));
        let resolved =
            choices.to_json().chain(numbers).chain(ties.to_json()).chain(terms.to_json()).collect();
        Ok(Self { origin, grids, left_out, resolved })
    }
}

fn check_l2(grid: &Grid, takes_regret: bool) -> Result<()> {
    let structure = grid.structure;
    let lacks_l2 = grid.axis(Parameter::L2).is_some_and(|axis| axis.extremes()[0] == 0.0);
    let is_endless = structure.loss == Loss::Linear && !structure.set.is_bounded();
    if lacks_l2 && structure.algorithm == Algorithm::DualCoordinateDescent {
        Err(grid.origin.fault("dual-coordinate-descent needs l2 > 0"))
    } else if lacks_l2 && takes_regret && is_endless {
        Err(grid.origin.fault("under linear loss no weights are best in hindsight; regret needs a bounded set or l2 > 0"))
    } else {
        Ok(())
    }
}

/// An axis for each parameter in use: those written, in order, and then the defaults.
fn read_axes(
    section: TomlSection,
    search: Option<RandomSearch>,
    is_used: impl Fn(Parameter) -> bool,
) -> Result<Vec<Axis>> {
    let mut axes = Vec::new();
    for entry in section.rest() {
        let parameter = Parameter::from_name(&entry.key).filter(|&parameter| is_used(parameter));
        let parameter = parameter.ok_or_else(|| entry.unused("by any learner of this block"))?;
        axes.push(Axis::read(entry.node, parameter, search)?);
    }
    for &parameter in Parameter::ALL {
        if is_used(parameter) && axes.iter().all(|axis| axis.parameter != parameter) {
            axes.push(Axis::default_of(parameter));
        }
    }
    Ok(axes)
}
