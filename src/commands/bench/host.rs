//! Describes the computer on which a benchmark ran, for the benchmark's page.

use std::env::consts::{ARCH, OS};
use std::process::Command;
use std::{fs, thread};

/// The processor's model where the system tells it, the cores that may be used, and the platform.
pub fn describe() -> String {
    let model = match OS {
        "linux" => fs::read_to_string("/proc/cpuinfo").ok().and_then(|text| model_in(&text)),
        "macos" => (Command::new("sysctl").args(["-n", "machdep.cpu.brand_string"]).output().ok())
            .and_then(|output| String::from_utf8(output.stdout).ok()),
        _ => std::env::var("PROCESSOR_IDENTIFIER").ok(),
    };
    let model = model.as_deref().map(str::trim).filter(|model| !model.is_empty());
    let cores = thread::available_parallelism().map_or(1, usize::from);
    format!("{}, {cores} logical cores, {OS} on {ARCH}", model.unwrap_or("an unnamed processor"))
}

fn model_in(cpuinfo: &str) -> Option<String> {
    let line = cpuinfo.lines().find(|line| line.starts_with("model name"))?;
    Some(line.split_once(':')?.1.into())
}
