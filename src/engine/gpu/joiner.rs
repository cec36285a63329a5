//! Joins the modules in `shaders/` into one kernel by following their imports, which
//! `shaders/README.md` describes. `source` calls it with a kernel's constants and choices.

use std::collections::{HashMap, HashSet};

use crate::named::Named;

macro_rules! modules {
    ($($name:literal)+) => {
        &[$(($name, include_str!(concat!("../../../shaders/", $name, ".wgsl")))),+]
    };
}

/// Each shader module's name and text.
pub const MODULES: &[(&str, &str)] = modules! {
    "book" "canary" "chunk" "cycle" "drift" "functions" "gather" "gradient/average" "gradient/carry" "gradient/cost"
    "gradient/projection" "gradient/round" "hedge" "lanes/alone" "lanes/subgroup" "loss"
    "market/factors" "market/fitted" "market/returns" "math" "no_drift" "no_rule" "no_trades" "normal"
    "passive_aggressive" "prox" "race" "regret" "rows" "scores" "set/face" "set/free"
    "set/nested/bracket" "set/nested/map/clip" "set/nested/map/common" "set/nested/map/group"
    "set/nested/map/l1_ball" "set/nested/map/l2_ball" "set/nested/map/soft" "set/nested/passes"
    "set/nested/search" "set/simplex" "side" "step" "student" "sum" "synthetic" "team" "threefry"
    "threshold" "trades" "uniform"
};

/// The (module, name) pairs in a shader's lines `// from MODULE import NAME, NAME`.
pub fn imports(wgsl: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = wgsl.lines().filter_map(|it| it.strip_prefix("// from ")?.split_once(" import "));
    lines.flat_map(|(module, names)| names.split(", ").map(move |name| (module, name)))
}

/// What the host offers to a kernel's modules. Only what they import goes into the kernel.
#[derive(Default)]
pub struct ShaderJoiner {
    constants: HashMap<String, String>,
    /// The module that fills each slot, such as `<solver>`.
    slots: HashMap<&'static str, &'static str>,
    /// The text of each slot that is filled by a module that the host has printed.
    printed: HashMap<&'static str, String>,
}

impl ShaderJoiner {
    pub fn flag(&mut self, name: &str, value: bool) {
        self.constants.insert(name.into(), value.to_string());
    }

    pub fn count(&mut self, name: &str, value: u32) {
        self.constants.insert(name.into(), format!("{value}u"));
    }

    pub fn number(&mut self, name: &str, value: f32) {
        self.constants.insert(name.into(), format!("{value:e}f"));
    }

    /// Offers an enum as constants: `NAME_VARIANT` numbers each variant, and `NAME` is the number
    /// of the chosen one.
    pub fn choice<T: Named>(&mut self, name: &str, chosen: T) {
        for (number, &variant) in (0..).zip(T::ALL) {
            let suffix = variant.name().to_uppercase().replace('-', "_");
            self.count(&format!("{name}_{suffix}"), number);
            if variant == chosen {
                self.count(name, number);
            }
        }
    }

    pub fn fill(&mut self, slot: &'static str, module: &'static str) {
        self.slots.insert(slot, module);
    }

    pub fn fill_with_text(&mut self, slot: &'static str, wgsl: String) {
        self.printed.insert(slot, wgsl);
    }

    /// The WGSL of the module in the slot `<kernel>`, and of all that it imports.
    pub fn join(&self) -> String {
        let (mut wgsl, mut pending) = (String::new(), vec![("<kernel>", "")]);
        let mut joined = HashSet::new();
        while let Some((module, name)) = pending.pop() {
            let module = self.slots.get(module).copied().unwrap_or(module);
            if module == "host" && joined.insert(name) {
                wgsl += &format!("const {name} = {};\n", self.constant(name));
            } else if module != "host" && joined.insert(module) {
                let file = MODULES.iter().find(|(name, _)| *name == module).map(|&(_, text)| text);
                let found = file.or(self.printed.get(module).map(String::as_str));
                let text = found.unwrap_or_else(|| panic!("there is no shader {module}"));
                self.append_unrolled(text, &mut wgsl);
                pending.extend(imports(text));
            }
        }
        wgsl
    }

    fn constant(&self, name: &str) -> &str {
        self.constants.get(name).unwrap_or_else(|| panic!("the host does not offer {name}"))
    }

    /// Writes out each loop that is marked `// unroll`, so that its arrays can stay in registers.
    fn append_unrolled(&self, module: &str, wgsl: &mut String) {
        let mut lines = module.lines();
        while let Some(line) = lines.next() {
            let Some(UnrolledLoop { indent, counter, bound }) = UnrolledLoop::parse(line) else {
                wgsl.extend([line, "\n"]);
                continue;
            };
            let end = format!("{indent}}}");
            let body = lines.by_ref().take_while(|line| *line != end).collect::<Vec<_>>();
            let trips = self.constant(bound).trim_end_matches('u').parse();
            for trip in 0..trips.expect("a marked loop is bounded by a count") {
                *wgsl += &format!("{{ const {counter} = {trip}u;\n{}\n}}\n", body.join("\n"));
            }
        }
    }
}

/// The parts of a line `for (var COUNTER = 0u; COUNTER < BOUND; COUNTER++) { // unroll`.
struct UnrolledLoop<'a> {
    indent: &'a str,
    counter: &'a str,
    bound: &'a str,
}

impl<'a> UnrolledLoop<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (indent, header) = line.strip_suffix("// unroll")?.split_once("for (")?;
        let (counter, bound) = header.split(';').nth(1)?.trim().split_once(" < ")?;
        Some(Self { indent, counter, bound })
    }
}
