//! Builds the page's tables on a selection: how it did out of sample, each fold's pick, and what
//! the chosen setting holds.

use crate::error::Result;
use crate::named::Named;
use crate::report::stored::StoredRow;
use crate::report::text_table::TextTable;
use crate::report::{OutputFile, StoredRun, words};

const MOST_HOLDINGS: usize = 500;

pub fn tables(run: &StoredRun) -> Result<Vec<TextTable>> {
    let Some(select) = &run.spec.select else { return Ok(Vec::new()) };
    let mut tables = if select.folds > 0 { walk_forward(run)?.into() } else { Vec::new() };
    tables.push(holdings(run)?);
    Ok(tables)
}

fn holdings(run: &StoredRun) -> Result<TextTable> {
    let all = run.holdings()?;
    let rows = all.iter().take(MOST_HOLDINGS);
    Ok(TextTable {
        heading: "Holdings",
        introduction: format!(
            "After the last round, {} of the chosen setting's weights are not 0. weights.csv has them all.",
            all.len()
        ),
        header: vec!["asset", "weight"],
        rows: rows
            .map(|(asset, weight)| vec![asset.clone(), words::with_digits(*weight, 4)])
            .collect(),
    })
}

/// The strategies side by side, and each fold's pick.
fn walk_forward(run: &StoredRun) -> Result<[TextTable; 2]> {
    let (strategies, folds) =
        (run.table(OutputFile::Strategies, u64::MAX)?, run.table(OutputFile::Folds, u64::MAX)?);
    let number =
        |row: &StoredRow, column| row.number(column).map(words::number).unwrap_or_default();
    let span = |first: &StoredRow, last: &StoredRow| {
        let rounds = [first.number("first_round"), last.number("last_round")];
        words::span(
            rounds.map(|round| round.unwrap_or_default() as u32),
            [first.text("first_date"), last.text("last_date")],
        )
    };
    let metrics = run.spec.backtest_metrics();
    let strategy = |row: &StoredRow| {
        let cells = metrics.iter().map(|metric| number(row, metric.name()));
        [row.text("strategy").into()].into_iter().chain(cells).collect()
    };
    let fold = |row: &StoredRow| {
        let pick =
            run.setting_of(row).map(|it| words::learner(run.spec.settings.grid(it), it, &[]));
        vec![
            span(row, row),
            pick.unwrap_or_default(),
            row.text("within_limit").into(),
            number(row, "earned"),
        ]
    };
    let deflated = strategies.iter().find_map(|row| row.number("deflated_ratio"));
    let luck = deflated.map(|ratio| format!(" {}", words::luck(&run.spec, ratio)));
    let whole = folds.first().zip(folds.last()).map(|(first, last)| span(first, last));
    Ok([
        TextTable {
            heading: "Out of sample",
            introduction: format!(
                "After costs, on {}. {}{}",
                whole.unwrap_or("no round".into()),
                words::WALK_FORWARD,
                luck.unwrap_or_default()
            ),
            header: ["strategy"].into_iter().chain(metrics.iter().map(|it| it.name())).collect(),
            rows: strategies.iter().map(strategy).collect(),
        },
        TextTable {
            heading: "Folds",
            introduction: format!(
                "What was best before each fold, and the {} that it then earned.",
                words::metric_label(metrics[0])
            ),
            header: vec!["fold", "pick", "within_limit", "earned"],
            rows: folds.iter().map(fold).collect(),
        },
    ])
}
