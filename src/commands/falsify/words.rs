//! Says in plain words what `falsify` found for each setting, or how hard it looked.

use itertools::Itertools;

use super::{Falsification, Judgement, WorstCase};
use crate::analysis::RegretVerdict;
use crate::data::Cycle;
use crate::report::{terminal, words};
use crate::sweep::Sweep;

const SLOW_START: &str = "Growth is judged up to that horizon. A learner whose steps are too small to \
    settle within it would look the same, and more --rounds tell the two apart.";
/// A longer cycle is left to its file.
const LONGEST_PRINTED: u32 = 8;

/// The table of the worst cycles, and the paragraphs about them.
pub fn text(task: &Falsification, cases: &[WorstCase]) -> String {
    [table(task, cases)].into_iter().chain(conclusions(task, cases)).join("\n\n")
}

fn table(Falsification { sweep, .. }: &Falsification, cases: &[WorstCase]) -> String {
    let row = |case: &WorstCase| {
        let learner = words::learner(sweep.spec.settings.grid(case.setting), case.setting, &[]);
        let mut cells = vec![case.setting.to_string(), learner];
        let Some(Judgement { cycle, analysis, .. }) = &case.judgement else {
            return [cells, vec![String::new(); 4], vec!["diverged".into()]].concat();
        };
        cells.extend([
            cycle.period().to_string(),
            words::number(analysis.regret),
            analysis.exponent.map(|it| words::exponent(it, None)).unwrap_or_default(),
            analysis.largest_ratio.map(words::number).unwrap_or_default(),
            analysis.verdict.to_string(),
        ]);
        cells
    };
    let header = ["setting", "learner", "period", "regret", "exponent", "bound ratio", "verdict"];
    let rounds = words::count(sweep.rounds.into());
    format!(
        "The worst cycle found, after {rounds} rounds:\n{}",
        terminal::table(header, cases.iter().map(row))
    )
}

/// A paragraph for each setting with a finding or a doubt, and one for all the others.
fn conclusions(
    Falsification { sweep, budget }: &Falsification,
    cases: &[WorstCase],
) -> Vec<String> {
    let mut paragraphs = Vec::new();
    for case in cases {
        let name = words::setting(&sweep.spec, case.setting);
        paragraphs.extend(
            case.finding().map(|it| format!("Found: {name}, {}", finding(sweep, case.setting, it))),
        );
        paragraphs.extend(doubt(case).map(|doubt| format!("For {name}, {doubt}.")));
    }
    if cases.iter().filter_map(WorstCase::finding).any(|it| !it.is_over_bound()) {
        paragraphs.push(SLOW_START.into());
    }
    let survivors =
        cases.iter().filter(|case| case.finding().is_none()).map(|it| it.setting).collect_vec();
    let those = match survivors[..] {
        [] => return paragraphs,
        _ if survivors.len() == cases.len() => String::new(),
        [only] => format!(" for setting {only}"),
        _ => format!(" for settings {}", words::list(survivors)),
    };
    paragraphs.push(format!(
        "Nothing was found{those}, among {} cycles of which the worst ran for {} rounds. That is no \
         proof: another sequence may still break the bound. --cycles looks harder.",
        words::count(budget.cycles.into()),
        words::count(budget.rounds.into())
    ));
    paragraphs
}

fn finding(
    sweep: &Sweep,
    setting: u64,
    judgement @ Judgement { cycle, analysis, .. }: &Judgement,
) -> String {
    let growth = analysis.exponent.map(|it| format!("grows as T^{it:.2}"));
    let ratio = analysis.largest_ratio.filter(|_| judgement.is_over_bound());
    let excess = ratio.map(|it| format!("reaches {} times its bound", words::number(it)));
    format!(
        "has a regret that {} up to T = {}, in float64, on {}. worst/{setting}.toml replays it.",
        words::list(excess.iter().chain(&growth)),
        words::count(sweep.rounds.into()),
        describe(cycle)
    )
}

fn describe(cycle: &Cycle) -> String {
    if cycle.period() > LONGEST_PRINTED {
        return format!("a cycle of {} rows", cycle.period());
    }
    let row = |row: &[f64]| format!("({})", row.iter().join(", "));
    let lead_in =
        cycle.lead_in().map(|it| format!(" after one of {}", row(it))).unwrap_or_default();
    format!("the rows (x, y) = {} repeated{lead_in}", cycle.repeated().map(row).join(", "))
}

/// What limits the worth of a setting's search, if anything does.
fn doubt(case: &WorstCase) -> Option<String> {
    let of_all = |count: usize| {
        format!(
            "{} of the {} cycles",
            words::count(count as u64),
            words::count(case.counts.tried.into())
        )
    };
    let Some(Judgement { analysis, .. }) = &case.judgement else {
        return Some("the learner diverged on every cycle, so it has no regret to judge".into());
    };
    Some(match (analysis.verdict, case.counts.outside, case.counts.diverged) {
        _ if case.is_unconfirmed => {
            "what float32 showed did not stand in float64, and is no finding".into()
        }
        (RegretVerdict::AssumptionBroken, ..) => format!(
            "the gradients reach {}, above gradient_bound, so these cycles are no counter-examples; raise that key",
            words::number(analysis.observed_gradient?)
        ),
        (_, _, diverged @ 1..) => {
            format!("the learner diverged on {}, which were left out", of_all(diverged))
        }
        (_, outside @ 1.., _) => {
            format!("{} had gradients above gradient_bound, and were left out", of_all(outside))
        }
        _ => return None,
    })
}
