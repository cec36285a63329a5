//! Builds the benchmark's self-contained page, which `destination` writes. The template escapes
//! everything that it is given.

use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};

use super::findings::BenchResults;
use super::host;
use super::plot::SpeedPlot;

#[derive(Template)]
#[template(path = "bench.html")]
pub struct BenchPage<'a> {
    title: &'static str,
    host: String,
    version: String,
    findings: &'a BenchResults,
}

impl<'a> BenchPage<'a> {
    pub fn new(findings: &'a BenchResults) -> Self {
        let build = if cfg!(debug_assertions) { ", a debug build, which is slow" } else { "" };
        Self {
            title: "Benchmark",
            host: host::describe(),
            version: format!("regretta {}{build}", env!("CARGO_PKG_VERSION")),
            findings,
        }
    }

    fn has_software_adapter(&self) -> bool {
        self.findings.engines.iter().any(|engine| engine.software)
    }

    fn base64(plot: &SpeedPlot) -> String {
        BASE64_STANDARD.encode(&plot.svg)
    }
}
