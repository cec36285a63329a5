//! Lists structures for the engines' tests, which must cover every part.

use itertools::{Itertools, iproduct};

use super::{
    Algorithm, Family, Loss, Part, Penalty, Schedule, Set, SideLoss, Structure, Threshold, Variant,
};
use crate::named::Named;
use crate::rule::catalogue;

impl Structure {
    /// The plain structure of each built-in algorithm, and of each rule in the catalogue.
    pub fn of_each_algorithm() -> impl Iterator<Item = Self> {
        let rules = catalogue::ALL.iter().filter(|it| !it.is_classic).map(|it| it.rule().into());
        Algorithm::built_in().map(Self::plain).chain(rules)
    }

    /// Every causal algorithm, in as many structures as it takes to make each choice of each of its parts.
    /// A new algorithm or part is in this list as soon as it is declared.
    pub fn of_every_learner() -> Vec<Self> {
        let mut structures = Vec::new();
        for plain in Self::of_each_algorithm().filter(|it| !it.algorithm.has_hindsight()) {
            let algorithm = plain.algorithm;
            let choices = |&part: &Part| part.choices().into_iter().map(move |it| (part, it));
            let mut untried = algorithm.parts().iter().flat_map(choices).collect_vec();
            let (tracking, plain) = (Self::tracking(plain), Self::regression(plain));
            // The frame is the same around every rule, so one rule tries all its parts.
            if algorithm == Algorithm::Rule && plain.name() != "adam" {
                structures.push(plain);
                continue;
            }
            structures.extend([tracking, plain.capped().accelerated()]);
            while let Some((part, choice)) = untried.pop() {
                let with = |it: Self, &(part, choice): &(Part, &str)| {
                    Some(it.with(part, choice)).filter(|it| it.fault().is_none()).unwrap_or(it)
                };
                let others = untried.iter().filter(|(other, _)| *other != part);
                let structure = others.fold(with(plain, &(part, choice)), with);
                untried.retain(|&(part, choice)| structure.choice(part) != choice);
                structures.push(structure.capped().accelerated());
            }
        }
        structures.into_iter().filter(|it| it.fault().is_none()).unique().collect()
    }

    /// Every prox: each set with each side loss and each penalty that it takes.
    pub fn proxes() -> Vec<Self> {
        let parts = iproduct!(Set::ALL, Penalty::ALL, SideLoss::ALL);
        let plain = Self::plain(Algorithm::Pas);
        let all = parts.map(|(&set, &penalty, &side)| Self { set, penalty, side, ..plain });
        let all = all.flat_map(|structure| [structure, structure.capped()]);
        all.unique().filter(|structure| structure.fault().is_none()).collect()
    }

    /// Every prox, with step and threshold rules assigned in rotation. These parts do not depend on
    /// each other, and all their combinations would be 400 kernels. `pa` runs the code of `pas`.
    pub fn all() -> Vec<Self> {
        let rules =
            iproduct!(Variant::ALL, &[Threshold::Fixed, Threshold::Gradient, Threshold::Hedge])
                .filter(|rule| *rule.0 != Variant::Pa1 || *rule.1 == Threshold::Fixed);
        let combine = |(prox, (&variant, &threshold))| {
            let is_fixed = threshold == Threshold::Fixed;
            let algorithm = if is_fixed { Algorithm::Pas } else { Algorithm::Apas };
            Self { algorithm, variant, threshold, ..prox }
        };
        Self::proxes().into_iter().zip(rules.cycle()).map(combine).collect()
    }

    /// Every classic gradient learner on each set that it takes, with losses and schedules in rotation.
    pub fn gradient_rules() -> Vec<Self> {
        let algorithms = Algorithm::built_in().filter(|each| each.family() == Family::Gradient);
        let on_sets = iproduct!(algorithms, Set::names())
            .map(|(algorithm, set)| Self::classification(algorithm).with(Part::Set, set));
        let rules = on_sets.flat_map(|rule| [rule, rule.capped(), rule.accelerated()]);
        let rules = rules.flat_map(|rule| [rule, rule.with(Part::Average, "true")]).unique();
        let of_targets =
            Part::Loss.choices().into_iter().filter(|&it| it != Loss::LogWealth.name());
        let (mut losses, mut schedules) =
            (of_targets.cycle(), Schedule::names().into_iter().cycle());
        let vary = |rule: Self| {
            let rule = rule.with(Part::Loss, losses.next().unwrap_or(Loss::Hinge.name()));
            let varied = schedules.by_ref().map(|schedule| rule.with(Part::Schedule, schedule));
            varied.take(Schedule::ALL.len()).find(|rule| rule.fault().is_none())
        };
        rules.filter(|rule| rule.fault().is_none()).filter_map(vary).collect()
    }
}
