//! Writes the files that a run's survey gives rise to, for `job::writer`: `importance.csv`,
//! `best.toml` and, under `keep`, `survey.bin`. `stored` reads the last one back.

use super::tables::RowWriter;
use super::{Destination, OutputFile, words};
use crate::analysis::{Importance, Survey};
use crate::error::Result;
use crate::named::Named;
use crate::spec::Spec;

/// The first byte of `survey.bin`.
const SURVEY_VERSION: u8 = 1;

pub fn write_findings(
    spec: &Spec,
    survey: &Survey,
    winner: Option<u64>,
    destination: &mut Destination,
) -> Result<()> {
    let wanted = OutputFile::all_of(spec);
    if wanted.contains(&OutputFile::Importance) {
        write_importance(spec, survey, destination)?;
    }
    if let Some(winner) = winner.filter(|_| wanted.contains(&OutputFile::Best)) {
        destination.write(OutputFile::Best, || best_spec(spec, winner).into())?;
    }
    if wanted.contains(&OutputFile::Survey) {
        destination.write(OutputFile::Survey, || encode_survey(survey))?;
    }
    Ok(())
}

fn best_spec(spec: &Spec, winner: u64) -> String {
    let heading = format!("# The winner alone: {}", words::setting(spec, winner));
    // TOML allows no control character in a comment.
    format!("{}\n{}", heading.replace(char::is_control, " "), spec.alone(winner))
}

fn encode_survey(survey: &Survey) -> Vec<u8> {
    let mut bytes = postcard::to_stdvec(&(SURVEY_VERSION, survey)).expect("a survey is plain data");
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

/// Decodes the contents of `survey.bin`, or says why it cannot.
pub(super) fn decode_survey(bytes: &[u8]) -> Result<Survey, String> {
    let sealed =
        bytes.split_last_chunk().filter(|(rest, sum)| crc32fast::hash(rest).to_le_bytes() == **sum);
    match sealed.ok_or("its checksum is wrong")?.0 {
        [SURVEY_VERSION, survey @ ..] => postcard::from_bytes(survey).map_err(|it| it.to_string()),
        _ => Err("a newer regretta wrote it".into()),
    }
}

fn write_importance(spec: &Spec, survey: &Survey, destination: &mut Destination) -> Result<()> {
    let header = ["name", "metric", "parameter", "share", "learner", "first_setting"];
    let mut table = RowWriter::new(destination, OutputFile::Importance, &header)?;
    for Importance { grid, metric, parameter, share } in survey.importance(spec) {
        let grid = &spec.settings.grids()[grid];
        table.add_row(|row| {
            [&grid.name, metric.name(), parameter].into_iter().for_each(|text| row.text(text));
            row.number(Some(share));
            row.text(&grid.label);
            row.count(grid.settings().start);
        })?;
    }
    table.finish(destination)
}
