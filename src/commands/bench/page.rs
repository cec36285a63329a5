//! The benchmark's self-contained page. The template escapes everything that it is given.

use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};

use super::findings::Findings;
use super::host;
use super::plot::Plot;

#[derive(Template)]
#[template(path = "bench.html")]
pub struct Page<'a> {
    title: &'static str,
    host: String,
    version: String,
    findings: &'a Findings,
}

impl<'a> Page<'a> {
    pub fn new(findings: &'a Findings) -> Self {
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

    fn base64(plot: &Plot) -> String {
        BASE64_STANDARD.encode(&plot.svg)
    }
}
