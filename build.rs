//! Lists the files under `rules/` for `src/rule/catalogue.rs`, so that a new learner is one file.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=rules");
    let mut entries = Vec::new();
    for folder in ["", "classic/"] {
        for file in fs::read_dir(Path::new("rules").join(folder))? {
            if let Some(stem) = file?.file_name().to_string_lossy().strip_suffix(".toml") {
                let path = format!("/rules/{folder}{stem}.toml");
                let text = format!("include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?}))");
                entries.push(format!("(\"{folder}{stem}\", {text})"));
            }
        }
    }
    entries.sort();
    let out = env::var_os("OUT_DIR").expect("cargo sets it");
    fs::write(Path::new(&out).join("rules.rs"), format!("[{}]", entries.join(",\n")))
}
