//! Holds the order of the layers that `ARCHITECTURE.md` draws.

use std::fs;
use std::path::{Path, PathBuf};

/// A module may import only from those on earlier lines. Those on the first line may import each other.
const LAYERS: &str = "error named limits values vector_math
                      rule
                      learner
                      data
                      engine spec
                      metrics
                      sweep
                      verify analysis
                      report
                      job
                      commands
                      cli";

fn sources(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else { return vec![path.into()] };
    entries.flat_map(|entry| sources(&entry.unwrap().path())).collect()
}

fn layer(module: &str) -> Option<usize> {
    LAYERS.lines().position(|line| line.split_whitespace().any(|name| name == module))
}

/// The modules that some code of `module` imports against the order of the layers.
fn forbidden_imports<'a>(module: &str, code: &'a str) -> Vec<&'a str> {
    let own = layer(module).unwrap_or_else(|| panic!("{module} has no layer"));
    let product =
        code.split("\nmod tests {").flat_map(|it| it.split("\nmod on_gpu {")).next().unwrap();
    let lines = product.lines().filter(|line| !line.trim_start().starts_with("//"));
    let paths = lines.flat_map(|line| line.split("crate::").skip(1));
    let names = paths.flat_map(|path| match path.strip_prefix('{') {
        Some(list) => list.split([',', ' ', '}', ';']).collect(),
        None => vec![path.split([':', ';']).next().unwrap()],
    });
    let is_allowed = |name: &str| name.is_empty() || layer(name).is_some_and(|it| it < own.max(1));
    names.filter(|&name| name != module && !is_allowed(name)).collect()
}

#[test]
fn each_module_imports_only_from_earlier_layers() {
    assert_eq!(forbidden_imports("spec", "use crate::engine::Batch;"), ["engine"]);
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for file in sources(&root) {
        let path = file.strip_prefix(&root).unwrap().with_extension("");
        let exempt = ["lib", "main", "testing", "tests", "properties"];
        if !path.iter().any(|name| exempt.iter().any(|exempt| name == *exempt)) {
            let module = path.iter().next().unwrap().to_str().unwrap();
            let code = fs::read_to_string(&file).unwrap();
            assert_eq!(forbidden_imports(module, &code), [""; 0], "in {}", file.display());
        }
    }
}
