//! Reads the `[[figure]]` blocks, which say what to plot. `report::plots` draws them.

use itertools::Itertools;
use serde::Serialize;

use super::Spec;
use super::document::TomlNode;
use super::fields::TomlSection;
use super::grid::Grid;
use super::plot_style::PlotStyle;
use crate::error::Result;
use crate::learner::{Metric, Parameter, ParameterKey, Threshold};
use crate::named::{Named, named_enum};

named_enum! {
    enum PlotKindName {
        Curves = "curves",
        Regret = "regret",
        Profile = "profile",
        TradeOff = "trade-off",
        HeatMap = "heat-map",
        Density = "density",
        Importance = "importance",
    }
}

/// A number that each setting has, and that a plot can show.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PlotQuantity {
    Metric(Metric),
    /// Regret's growth exponent.
    Exponent,
    /// The difference from the baseline of `[compare]`.
    Difference,
}

impl PlotQuantity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Metric(metric) => metric.name(),
            Self::Exponent => "exponent",
            Self::Difference => "difference",
        }
    }
}

impl Serialize for PlotQuantity {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum PlotKind {
    /// A metric by round.
    Curves { value: Metric },
    /// Regret by round on log-log axes, with the bound and a √T guide.
    Regret,
    /// A quantity along one parameter.
    Profile { value: PlotQuantity, x: ParameterKey },
    /// Two quantities against each other: along each learner's longest axis or, for many settings,
    /// as their Pareto front over the density of all.
    TradeOff { x: PlotQuantity, y: PlotQuantity },
    /// The best of a quantity over two parameters.
    HeatMap { value: PlotQuantity, x: ParameterKey, y: ParameterKey },
    /// The spread of a metric at each value of one parameter, with the best as a line.
    Density { value: Metric, x: ParameterKey },
    /// Each parameter's share of the variance of the ranked metrics.
    Importance,
}

impl PlotKind {
    /// Whether a grid has something to show in a plot of this kind.
    pub fn suits(self, grid: &Grid) -> bool {
        match self {
            Self::Curves { value: Metric::FinalEpsilon } => {
                grid.structure.threshold != Threshold::Fixed
            }
            Self::Curves { .. } | Self::TradeOff { .. } => true,
            Self::Regret => grid.structure.has_regret(),
            Self::Profile { x, .. } | Self::Density { x, .. } => grid.varies(x),
            Self::HeatMap { value, x, y } => {
                // Only a metric is surveyed, and only a survey can fill a map from random draws.
                let are_drawn =
                    [x, y].iter().all(|&it| grid.axis(it).is_some_and(|it| it.is_drawn()));
                let is_scattered = are_drawn && x != y && matches!(value, PlotQuantity::Metric(_));
                grid.varies(x) && grid.varies(y) && (is_scattered || !grid.are_tied(x, y))
            }
            Self::Importance => grid.has_rival_axes(),
        }
    }

    /// Whether the plot has regret on an axis, from several learners at once.
    pub fn shows_regret(self) -> bool {
        let regret = PlotQuantity::Metric(Metric::Regret);
        match self {
            Self::Regret => true,
            Self::Curves { value } => value == Metric::Regret,
            Self::Profile { value, .. } => value == regret,
            Self::TradeOff { x, y } => [x, y].contains(&regret),
            Self::HeatMap { .. } | Self::Density { .. } | Self::Importance => false,
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct PlotSpec {
    /// The stem of the names of the plot's files.
    pub name: String,
    #[serde(flatten)]
    pub kind: PlotKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The names of the learners to show; all if empty.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub learners: Vec<String>,
    #[serde(flatten)]
    pub style: PlotStyle,
    /// The numbers of the grids to which the report has narrowed the plot, if it has.
    #[serde(skip)]
    pub only: Option<Vec<usize>>,
}

impl From<PlotKind> for PlotSpec {
    fn from(kind: PlotKind) -> Self {
        let name = match kind {
            PlotKind::Curves { value } => format!("{value}-by-round"),
            PlotKind::Regret => "regret".into(),
            PlotKind::Profile { value, x } => format!("{}-by-{x}", value.name()),
            PlotKind::TradeOff { x, y } => format!("{}-against-{}", y.name(), x.name()),
            PlotKind::HeatMap { value, x, y } => format!("{}-by-{x}-and-{y}", value.name()),
            PlotKind::Density { value, x } => format!("{value}-density-by-{x}"),
            PlotKind::Importance => "importance".into(),
        };
        Self {
            name,
            kind,
            title: None,
            learners: Vec::new(),
            style: PlotStyle::default(),
            only: None,
        }
    }
}

impl PlotSpec {
    /// Reads a block of `spec`, whose other sections and earlier figures have been read.
    pub(super) fn read(node: TomlNode, spec: &Spec) -> Result<Self> {
        let keys = ["kind", "value", "x", "y", "name", "title", "learners"];
        let mut section =
            TomlSection::new(node, &keys.into_iter().chain(PlotStyle::keys()).collect_vec())?;
        let origin = section.origin.clone();
        let mut plot = Self::from(read_kind(&mut section, spec)?);
        plot.name = section.read_or("name", plot.name, read_name)?;
        plot.title = section.read_if_any("title", |node| {
            if node.text()?.is_empty() { Ok(String::new()) } else { node.label() }
        })?;
        plot.learners = section.read_or("learners", Vec::new(), |node| {
            node.one_or_more(|name| read_learner(name, spec))
        })?;
        let may_have_colours = matches!(
            plot.kind,
            PlotKind::HeatMap { .. } | PlotKind::Density { .. } | PlotKind::TradeOff { .. }
        );
        plot.style = PlotStyle::read(&mut section, may_have_colours)?;
        section.finish("by this kind of figure")?;

        let is_over_rounds = matches!(plot.kind, PlotKind::Curves { .. } | PlotKind::Regret);
        let fault = if is_over_rounds && spec.evaluate.curve_points.is_none() {
            "the figure needs curve_points in [evaluate]".into()
        } else if plot.kind == PlotKind::Regret && !spec.evaluate.takes_regret() {
            "the figure needs regret = true in [evaluate]".into()
        } else if plot.grids(spec).next().is_none() {
            "no learner has what this figure shows; an axis must be a parameter with several values, \
             importance needs two of them, and a heat map's two must not be zipped"
                .into()
        } else if spec.select.is_some()
            && ["pareto", "walk-forward"].contains(&&*plot.name.to_lowercase())
        {
            format!("{} names a figure of the selection", plot.name)
        } else if spec.plots.iter().any(|earlier| earlier.name.eq_ignore_ascii_case(&plot.name)) {
            format!("two figures are named {}; give one a `name`", plot.name)
        } else {
            return Ok(plot);
        };
        Err(origin.fault(fault))
    }

    /// The numbers of the grids that have something to show in this plot.
    pub fn grid_numbers(&self, spec: &Spec) -> impl Iterator<Item = usize> {
        let named = spec.settings.grids().iter().positions(|grid| {
            (self.learners.is_empty() || self.learners.contains(&grid.name))
                && self.kind.suits(grid)
        });
        named.filter(|number| self.only.as_ref().is_none_or(|it| it.binary_search(number).is_ok()))
    }

    pub fn grids<'a>(&self, spec: &'a Spec) -> impl Iterator<Item = &'a Grid> {
        self.grid_numbers(spec).map(|number| &spec.settings.grids()[number])
    }
}

fn read_kind(section: &mut TomlSection, spec: &Spec) -> Result<PlotKind> {
    let kind = section
        .require("kind", &format!("one of {}", PlotKindName::names().join(", ")))?
        .choice()?;
    let mut key = |key| section.require(key, &format!("a figure of kind {kind} needs it"));
    let metric = |node: TomlNode| node.choice_among(&spec.metrics());
    let quantity = |node: TomlNode| match node.text()? {
        "exponent" if spec.evaluate.takes_regret() => Ok(PlotQuantity::Exponent),
        "difference" if spec.compare.is_some() => Ok(PlotQuantity::Difference),
        _ => metric(node).map(PlotQuantity::Metric),
    };
    let common = Parameter::ALL.iter().map(|&it| it.into());
    let keys: Vec<_> = spec.settings.keys().into_iter().chain(common).collect();
    Ok(match kind {
        PlotKindName::Curves => PlotKind::Curves { value: metric(key("value")?)? },
        PlotKindName::Regret => PlotKind::Regret,
        PlotKindName::Profile => {
            PlotKind::Profile { value: quantity(key("value")?)?, x: key("x")?.key_among(&keys)? }
        }
        PlotKindName::TradeOff => {
            PlotKind::TradeOff { x: quantity(key("x")?)?, y: quantity(key("y")?)? }
        }
        PlotKindName::HeatMap => PlotKind::HeatMap {
            value: quantity(key("value")?)?,
            x: key("x")?.key_among(&keys)?,
            y: key("y")?.key_among(&keys)?,
        },
        PlotKindName::Density => {
            PlotKind::Density { value: metric(key("value")?)?, x: key("x")?.key_among(&keys)? }
        }
        PlotKindName::Importance => PlotKind::Importance,
    })
}

fn read_name(node: &TomlNode) -> Result<String> {
    let name = node.text()?;
    let is_plain = (1..=80).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let fault = || {
        node.origin
            .fault("a figure's name becomes a file's, so use 1 to 80 letters, digits, - and _")
    };
    is_plain.then(|| name.into()).ok_or_else(fault)
}

fn read_learner(node: &TomlNode, spec: &Spec) -> Result<String> {
    let name = node.text()?;
    let is_known = spec.settings.grids().iter().any(|grid| grid.name == name);
    is_known.then(|| name.into()).ok_or_else(|| node.origin.fault("no learner has this name"))
}
