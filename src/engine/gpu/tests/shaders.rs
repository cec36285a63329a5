//! Tests the shaders without a device: their translation by naga, their layouts and their imports.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use naga::back::{hlsl, msl};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use crate::data::market::{MarketKind, StudentTails};
use crate::data::synthetic::StreamKind;
use crate::engine::gpu::joiner::{MODULES, imports};
use crate::engine::gpu::records::LAYOUTS;
use crate::engine::gpu::source::{DataGenerator, FeedOptions, KernelKind, join};
use crate::engine::gpu::team::{SubgroupSizes, Team};
use crate::engine::{Book, Observers};
use crate::learner::{Algorithm, Structure};
use crate::named::Named;

/// A kernel that naga has found valid.
struct Shader {
    module: naga::Module,
    info: ModuleInfo,
    has_subgroups: bool,
}

impl Shader {
    fn of(program: KernelKind, team: Team) -> Self {
        Self::parse(&join(program, team), team.shuffled.is_some())
    }

    fn parse(wgsl: &str, has_subgroups: bool) -> Self {
        let module = naga::front::wgsl::parse_str(wgsl)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string(wgsl)));
        let mut capabilities = Capabilities::empty();
        capabilities.set(Capabilities::SUBGROUP, has_subgroups);
        let info = Validator::new(ValidationFlags::all(), capabilities)
            .validate(&module)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string(wgsl)));
        Self { module, info, has_subgroups }
    }

    /// Translates for the oldest shader model that has what the kernel needs.
    fn to_hlsl(&self) -> String {
        let shader_model =
            if self.has_subgroups { hlsl::ShaderModel::V6_0 } else { hlsl::ShaderModel::V5_1 };
        let options = hlsl::Options { shader_model, ..Default::default() };
        let mut text = String::new();
        let reflection = hlsl::Writer::new(&mut text, &options, &Default::default())
            .write(&self.module, &self.info, None)
            .unwrap();
        assert!(matches!(reflection.entry_point_names[..], [Ok(_)]));
        text
    }

    /// Translates for Metal 2.1, the first that sums over a subgroup.
    fn to_msl(&self) -> String {
        let options = msl::Options { lang_version: (2, 1), ..Default::default() };
        let (text, translation) =
            msl::write_string(&self.module, &self.info, &options, &Default::default()).unwrap();
        assert!(matches!(translation.entry_point_names[..], [Ok(_)]));
        text
    }
}

/// HLSL has no input for a subgroup's built-ins, so the entry point must fetch them by calls. Where
/// naga leaves them as inputs, DXC rejects the shader.
fn fetches_subgroup_built_ins(hlsl: &str) -> bool {
    ["= WaveGetLaneCount();", "= WaveGetLaneIndex();"].iter().all(|call| hlsl.contains(call))
}

fn programs() -> Vec<KernelKind> {
    let observers = Observers {
        warmup: 0,
        excess_return: true,
        mistakes: true,
        cost: true,
        trades: true,
        book: Some(Book { rebalance: 5, max_holdings: Some(3) }),
        regret_grid: 32,
        is_compensated: true,
    };
    let structures = [
        Structure::all(),
        Structure::gradient_rules(),
        Structure::of_each_algorithm().filter(|it| it.own_rule.is_some()).collect(),
    ]
    .concat();
    let observed = structures.into_iter().map(|structure| KernelKind::race(structure, observers));
    let unobserved = [Algorithm::Apas, Algorithm::Ogd]
        .map(|algorithm| KernelKind::race(Structure::plain(algorithm), Observers::default()));
    let races = observed.chain(unobserved);
    let tails = StudentTails { returns_df: Some(3), noise_df: Some(5) };
    let markets =
        [MarketKind::default(), MarketKind { is_fitted: true, tails }].map(DataGenerator::Market);
    let generators = markets
        .into_iter()
        .chain(StreamKind::ALL.iter().copied().map(DataGenerator::Synthetic))
        .chain([DataGenerator::Cycle]);
    let arrangements = [false, true].map(|flag| FeedOptions {
        has_intercept: flag,
        is_reordered: flag,
        switch_every: flag.then_some(7),
    });
    let rows = generators.zip(arrangements.into_iter().cycle());
    races
        .chain(rows.map(|(generator, row_options)| KernelKind::Rows(generator, row_options)))
        .chain([KernelKind::Gather])
        .collect()
}

#[test]
fn every_program_translates_to_hlsl_and_msl_on_every_kind_of_device() {
    // None, Intel's, NVIDIA's, AMD's or Apple's, and Qualcomm's.
    let devices = [None, Some((8, 32)), Some((32, 32)), Some((32, 64)), Some((64, 128))];
    let layouts =
        devices.iter().flat_map(|sizes| [1, 100, 471, 8192].map(|features| (features, sizes)));
    // Parts and layouts are independent, so each program takes a few of the layouts in turn.
    let mut layouts = layouts.cycle();
    for program in programs() {
        for (features, sizes) in
            layouts.by_ref().take(if matches!(program, KernelKind::Rows(..)) { 20 } else { 3 })
        {
            let sizes = sizes.map(|(least, greatest)| SubgroupSizes { least, greatest });
            let team = Team::new(features, None, sizes).unwrap();
            let shader = Shader::of(program, team);
            let is_fetched = fetches_subgroup_built_ins(&shader.to_hlsl());
            let is_passed = shader.to_msl().contains("[[threads_per_simdgroup]]");
            let has_subgroups = sizes.is_some() && program != KernelKind::Gather;
            assert_eq!([is_fetched, is_passed], [has_subgroups; 2], "{program:?}, {team:?}");
        }
    }
}

#[test]
fn subgroup_built_ins_in_a_struct_are_caught() {
    let wgsl = "struct Inputs {
                    @builtin(subgroup_size) size: u32,
                    @builtin(subgroup_invocation_id) index: u32,
                }
                @compute @workgroup_size(64) fn main(inputs: Inputs) {}";
    assert!(!fetches_subgroup_built_ins(&Shader::parse(wgsl, true).to_hlsl()));
}

#[test]
fn the_hosts_structs_are_laid_out_as_the_shaders_are() {
    let team = Team::new(100, None, None).unwrap();
    let modules: Vec<_> =
        programs().into_iter().map(|program| Shader::of(program, team).module).collect();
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

/// A rolled loop would move the weights from registers to memory.
#[test]
fn no_loop_over_a_lanes_weights_is_left_rolled() {
    let races = programs().into_iter().filter(|program| matches!(program, KernelKind::Race(..)));
    let wgsl: String =
        races.map(|program| join(program, Team::new(5000, None, None).unwrap())).collect();
    let counters: BTreeSet<_> =
        wgsl.split("for (var ").skip(1).filter_map(|rest| rest.split(' ').next()).collect();
    assert_eq!(counters, ["group", "offset", "passes", "point", "trip"].into());
}

/// The names that a module declares, and the names that it uses without a local declaration.
fn declared_and_used(wgsl: &str) -> [BTreeSet<String>; 2] {
    let code = wgsl.lines().map(|line| line.split("//").next().unwrap()).join("\n");
    let [mut declared, mut used] = [(); 2].map(|()| BTreeSet::new());
    let is_in_word = |it: char| it.is_alphanumeric() || "_.:@".contains(it);
    for item in code.split("\n}") {
        let words = item.split(|it| !is_in_word(it)).filter(|it| !it.is_empty()).collect_vec();
        let is_local = |word: &str| {
            words.contains(&&*format!("{word}:")) && !item.contains(&format!("case {word}:"))
                || ["let", "var", "const"].iter().any(|it| item.contains(&format!("{it} {word} ")))
        };
        let names = words.iter().map(|word| word.split(['.', ':']).next().unwrap());
        used.extend(names.filter(|name| !is_local(name)).map(String::from));
    }
    for line in code.lines().filter(|line| !line.starts_with([' ', '}', ')'])) {
        let head = line.split([':', '=', '{']).next().unwrap();
        let head = head.strip_prefix("fn ").map_or(head, |it| it.split('(').next().unwrap());
        declared.extend(head.split_whitespace().last().map(String::from));
    }
    [declared, used]
}

#[test]
fn each_module_imports_exactly_what_it_uses_from_where_it_is_declared() {
    let scanned = MODULES.iter().map(|&(name, wgsl)| (name, declared_and_used(wgsl)));
    let scanned: BTreeMap<_, _> = scanned.collect();
    let is_global = |name: &&String| {
        let is_constant = name.len() > 1 && name.starts_with(|it: char| it.is_uppercase());
        (is_constant && **name == name.to_uppercase())
            || scanned.iter().any(|(module, [own, _])| *module != "gather" && own.contains(*name))
    };
    for &(module, wgsl) in MODULES {
        let [declared, used] = &scanned[module];
        let foreign = used.difference(declared).filter(is_global).collect_vec();
        assert_eq!(imports(wgsl).map(|(_, name)| name).sorted().collect_vec(), foreign, "{module}");
        for (from, name) in imports(wgsl).filter(|(it, _)| *it != "host" && !it.starts_with('<')) {
            assert!(scanned[from][0].contains(name), "{module} imports {name} from {from}");
        }
    }
}
