//! What naga can tell of the shaders without a device.

use std::collections::BTreeSet;

use naga::valid::{Capabilities, ValidationFlags, Validator};

use crate::data::market::{Form, Tails};
use crate::data::synthetic::Kind;
use crate::engine::Observers;
use crate::engine::gpu::records::LAYOUTS;
use crate::engine::gpu::source::{Arrangement, Generator, Program, join};
use crate::engine::gpu::team::{SubgroupSizes, Team};
use crate::learner::Structure;
use crate::named::Named;

fn validated(program: Program, team: Team) -> naga::Module {
    let wgsl = join(program, team);
    let module = naga::front::wgsl::parse_str(&wgsl)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&wgsl)));
    let mut capabilities = Capabilities::empty();
    capabilities.set(Capabilities::SUBGROUP, team.shuffled.is_some());
    let mut validator = Validator::new(ValidationFlags::all(), capabilities);
    validator.validate(&module).unwrap_or_else(|error| panic!("{}", error.emit_to_string(&wgsl)));
    module
}

fn programs() -> Vec<Program> {
    let observers = Observers {
        warmup: 0,
        excess_return: true,
        mistakes: true,
        cost: true,
        trades: true,
        regret_grid: 32,
    };
    let structures = [Structure::all(), Structure::gradient_rules()].concat();
    let races = structures.into_iter().map(|structure| Program::race(structure, observers));
    let tails = Tails { returns_df: Some(3), noise_df: Some(5) };
    let markets = [Form::default(), Form { is_fitted: true, tails }].map(Generator::Market);
    let generators = markets.into_iter().chain(Kind::ALL.iter().copied().map(Generator::Synthetic));
    let arrangements =
        [false, true].map(|flag| Arrangement { has_intercept: flag, is_reordered: flag });
    let rows = generators.zip(arrangements.into_iter().cycle());
    races
        .chain(rows.map(|(generator, arrangement)| Program::Rows(generator, arrangement)))
        .collect()
}

#[test]
fn every_program_is_valid_on_every_kind_of_device() {
    // None, Intel's, NVIDIA's, AMD's and Qualcomm's.
    let devices = [None, Some((8, 32)), Some((32, 32)), Some((32, 64)), Some((64, 128))];
    let layouts =
        devices.iter().flat_map(|sizes| [1, 100, 471, 8192].map(|features| (features, sizes)));
    // Parts and layouts are independent, so each program takes a few of the layouts in turn.
    let mut layouts = layouts.cycle();
    for program in programs() {
        for (features, sizes) in
            layouts.by_ref().take(if matches!(program, Program::Rows(..)) { 20 } else { 3 })
        {
            let sizes = sizes.map(|(least, greatest)| SubgroupSizes { least, greatest });
            validated(program, Team::new(features, None, sizes).unwrap());
        }
    }
}

#[test]
fn the_hosts_structs_are_laid_out_as_the_shaders_are() {
    let team = Team::new(100, None, None).unwrap();
    let modules: Vec<_> = programs().into_iter().map(|program| validated(program, team)).collect();
    for &(name, size, fields) in LAYOUTS {
        let mut types = modules.iter().flat_map(|module| module.types.iter());
        let (_, found) = types.find(|(_, found)| found.name.as_deref() == Some(name)).unwrap();
        let naga::TypeInner::Struct { members, span } = &found.inner else {
            panic!("{name} is no struct")
        };
        let members: Vec<_> = members
            .iter()
            .map(|member| (member.name.as_deref().unwrap(), member.offset as usize))
            .collect();
        assert_eq!((*span as usize, &members[..]), (size, fields), "{name}");
    }
}

/// Such a loop would put the array in memory.
#[test]
fn no_loop_over_a_lanes_weights_is_left_rolled() {
    let races = programs().into_iter().filter(|program| matches!(program, Program::Race(..)));
    let wgsl: String =
        races.map(|program| join(program, Team::new(5000, None, None).unwrap())).collect();
    let counters: BTreeSet<_> =
        wgsl.split("for (var ").skip(1).filter_map(|rest| rest.split(' ').next()).collect();
    assert_eq!(counters, ["group", "offset", "passes", "point", "trip"].into());
}
