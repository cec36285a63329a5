//! Holds the manual's reference to the program: every command, flag, key, metric, file and column
//! that the program names must be there, and every link in the manual must lead somewhere.

#[allow(dead_code, reason = "each test program uses a part of it")]
mod desk;

use std::fs;
use std::path::{Path, PathBuf};

use desk::Desk;
use itertools::Itertools;
use regretta::Metric;

const NONE: [&str; 0] = [];

/// A word that is near no key or choice, so that an error lists them all and suggests none.
const UNKNOWN: &str = "zzzzzzzzzzzz";

/// A Markdown page, as its lines outside blocks of code.
struct Page(Vec<String>);

impl Page {
    fn parse(text: &str) -> Self {
        let mut is_code = false;
        let prose = text.lines().filter(|line| {
            let is_fence = line.trim_start().starts_with("```");
            is_code ^= is_fence;
            !is_code && !is_fence
        });
        Self(prose.map(String::from).collect())
    }

    fn read(path: &Path) -> Self {
        Self::parse(&fs::read_to_string(path).unwrap())
    }

    fn of_reference(name: &str) -> Self {
        Self::read(&root().join("docs/reference").join(name))
    }

    /// What stands under a heading, with its subsections. It is empty if there is no such heading.
    fn section(&self, title: &str) -> Self {
        let mut lines =
            self.0.iter().skip_while(|line| heading(line).is_none_or(|it| it.1 != title));
        let level = lines.next().and_then(|line| heading(line)).map_or(0, |it| it.0);
        let within = lines.take_while(|line| heading(line).is_none_or(|it| it.0 > level));
        Self(within.cloned().collect())
    }

    /// All that the page sets as code.
    fn mentions(&self) -> Vec<String> {
        self.0.iter().flat_map(|line| code_words(line)).collect()
    }

    /// The names that have a row in a table, which is to say in its first column.
    fn entries(&self) -> Vec<String> {
        let cells = self.0.iter().filter_map(|line| line.strip_prefix("| ")?.split(" |").next());
        cells.flat_map(code_words).collect()
    }

    /// The anchors that GitHub gives the headings.
    fn anchors(&self) -> Vec<String> {
        let anchor = |title: &str| {
            let kept = title.chars().filter(|&it| it.is_alphanumeric() || " -_".contains(it));
            kept.collect::<String>().to_lowercase().replace(' ', "-")
        };
        self.0.iter().filter_map(|line| heading(line)).map(|it| anchor(it.1)).collect()
    }

    /// The targets of the links and images that stay within the repository.
    fn links(&self) -> Vec<String> {
        let prose = self.0.iter().map(|line| line.split('`').step_by(2).join("")).join("\n");
        let targets = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        targets.filter(|target| !target.contains("://")).map(String::from).collect()
    }
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The level and the title of a heading.
fn heading(line: &str) -> Option<(usize, &str)> {
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    title.strip_prefix(' ').filter(|_| level > 0).map(|title| (level, title))
}

/// The first word of each span of code, without quotes, so that `--out DIR` gives `--out`.
fn code_words(text: &str) -> Vec<String> {
    let words = text.split('`').skip(1).step_by(2).filter_map(|span| span.split(' ').next());
    words.map(|word| word.trim_matches('"').into()).collect()
}

/// Those of the program's `names` that the manual lacks. There must be some names to compare.
#[track_caller]
fn missing(names: &[String], documented: &[String]) -> Vec<String> {
    assert!(!names.is_empty(), "the program gave no names");
    names.iter().filter(|name| !documented.contains(name)).cloned().collect()
}

/// The names that an error lists as those it expected.
#[track_caller]
fn expected_names(error: &str) -> Vec<String> {
    let list = ["expected one of ", "expected a table with the keys "]
        .into_iter()
        .find_map(|lead| error.split_once(lead)?.1.lines().next());
    let list = list.unwrap_or_else(|| panic!("the error lists no names: {error}"));
    list.split(", ").map(|name| name.split(' ').next().unwrap().trim_matches('`').into()).collect()
}

/// The names that the program expects in place of `value`, when that is the value of a spec's `key`.
#[track_caller]
fn expected_at(key: &str, value: &str) -> Vec<String> {
    let desk = Desk::new(
        "data = {}
         learner = [{ algorithm = ['apas', 'sgd', 'slait'] }]
         figure = [{ kind = 'importance' }]",
    );
    expected_names(&desk.expect(2, &format!("data sweep.toml --set {key}={value}")).stderr)
}

fn metrics() -> Vec<String> {
    let error = serde_json::from_value::<Metric>(UNKNOWN.into()).unwrap_err();
    expected_names(&error.to_string())
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else { return vec![path.into()] };
    entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect()
}

fn broken_links(path: &Path) -> Vec<String> {
    let resolves = |link: &str| {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let target = if file.is_empty() { path.to_owned() } else { path.with_file_name(file) };
        target.exists()
            && (anchor.is_empty() || Page::read(&target).anchors().iter().any(|it| it == anchor))
    };
    let broken = Page::read(path).links().into_iter().filter(|link| !resolves(link));
    broken.collect()
}

#[test]
fn a_name_counts_only_where_the_page_defines_it() {
    let page = Page::parse(
        "## One\n| `a`, `--b N` | like `c` |\n```sh\n# Two\n| `d` |\n```\n### Within\n| `e` | |\n\
         ## Two\n| `f` | |",
    );
    assert_eq!(page.section("One").entries(), ["a", "--b", "e"]);
    assert_eq!(page.section("One").mentions(), ["a", "--b", "c", "e"]);
    assert_eq!(page.section("Three").entries(), NONE);
    assert_eq!(missing(&["a".into(), "f".into()], &page.section("Two").entries()), ["a"]);
}

#[test]
fn every_command_and_flag_is_in_the_reference() {
    let (desk, page) = (Desk::new(""), Page::of_reference("commands.md"));
    let flags = |help: &str| -> Vec<String> {
        let lines = help.lines().map(str::trim_start).filter(|line| line.starts_with('-'));
        let flags = lines.filter_map(|line| line.split(' ').find(|word| word.starts_with("--")));
        flags.map(String::from).collect()
    };
    let (help, shared) = (desk.expect(0, "help").stdout, page.section("Shared flags").entries());
    let lines = help.lines().skip_while(|&line| line != "Commands:").skip(1);
    let commands: Vec<String> =
        lines.map_while(|line| line.split_whitespace().next()).map(String::from).collect();
    assert_eq!(missing(&commands, &page.entries()), NONE);
    assert_eq!(missing(&flags(&help), &shared), NONE);

    for command in commands.iter().filter(|&command| command != "help") {
        let section = page.section(&format!("`regretta {command}`"));
        assert!(!section.0.is_empty(), "{command} has no section");
        let help = desk.expect(0, &format!("help {command}")).stdout;
        let documented = [section.entries(), shared.clone()].concat();
        assert_eq!(missing(&flags(&help), &documented), NONE, "of {command}");
    }
}

#[test]
fn every_key_of_a_spec_is_in_the_reference() {
    let page = Page::of_reference("spec.md");
    let top = expected_at(UNKNOWN, "1");
    assert_eq!(missing(&top, &page.section("The top level").entries()), NONE);

    // A new key at the top is taken for a section, until it is listed here as a plain value.
    for section in top.iter().filter(|key| !["task", "include"].contains(&key.as_str())) {
        let (title, keys) = match section.as_str() {
            "learner" => {
                let own = expected_at(&format!("learner.0.{UNKNOWN}"), "1");
                let of_range = expected_at(&format!("learner.0.lambda.{UNKNOWN}"), "1");
                // The margin is an axis of every block, but only `[data]` may set it.
                let keys = own.into_iter().chain(of_range).filter(|key| key != "margin");
                ("`[[learner]]`".to_owned(), keys.collect_vec())
            }
            "figure" => ("`[[figure]]`".to_owned(), expected_at("figure.0", "1")),
            "rule" => ("`[rule.NAME]`".to_owned(), expected_at("rule.mine", "1")),
            _ => (format!("`[{section}]`"), expected_at(section, "1")),
        };
        assert_eq!(missing(&keys, &page.section(&title).entries()), NONE, "of {title}");
    }
}

#[test]
fn every_algorithm_and_choice_is_in_the_reference() {
    let algorithms = expected_at("learner.0.algorithm", UNKNOWN);
    assert_eq!(missing(&algorithms, &Page::of_reference("learners.md").mentions()), NONE);

    let documented = Page::of_reference("spec.md").mentions();
    let parts = ["variant", "set", "side", "threshold", "penalty", "measure", "loss", "schedule"];
    let parts = parts.into_iter().chain(["order"]).map(|part| format!("learner.0.{part}"));
    for key in parts.chain(["task", "data.source", "figure.0.kind"].map(String::from)) {
        assert_eq!(missing(&expected_at(&key, UNKNOWN), &documented), NONE, "of {key}");
    }
}

#[test]
fn every_metric_is_in_the_reference() {
    let documented = Page::of_reference("outputs.md").section("Metrics").entries();
    assert_eq!(missing(&metrics(), &documented), NONE);
}

/// A desk whose `runs/` holds a tiny run of each feature that writes a file.
fn desk_with_every_output() -> Desk {
    let desk = Desk::new(
        "data = { assets = 4, rounds = 120, seeds = 4 }
         evaluate = { regret = true, curve_points = 3 }
         learner = [{ algorithm = 'pas', lambda = [0.01, 0.1] }, { algorithm = 'ogd' }]",
    );
    desk.write("attack.toml", "learner = [{ algorithm = 'ogd', loss = 'linear' }]");
    desk.write("returns.csv", &desk.expect(0, "data sweep.toml").stdout);
    desk.write("held.csv", "asset,weight\ncash,1\n");
    for command in [
        "run sweep.toml --set compare={baseline='ogd',value='rmse'} --set select.confirm=2",
        "run sweep.toml --set halving={factor=2,stages=2} --out runs/halved --no-report",
        "run sweep.toml --set output={format='parquet',keep=1} --out runs/kept --no-report",
        "falsify attack.toml --cycles 40 --rounds 10000",
        "track returns.csv --index y --values returns --max-holdings 2 --folds 2 --history \
         --current held.csv",
    ] {
        desk.expect(0, command);
    }
    desk
}

/// A file's name as the reference writes it, from its path within a run's folder.
fn documented_name(path: &Path) -> String {
    let name = path.iter().map(|part| part.to_str().unwrap()).join("/");
    match name.split_once('/') {
        Some(("figures", _)) => "figures/".into(),
        _ => name.replace("/0.", "/<setting>."),
    }
}

#[test]
fn every_file_and_column_is_in_the_reference() {
    let (desk, page) = (desk_with_every_output(), Page::of_reference("outputs.md"));
    let header = |path: &Path| -> Vec<String> {
        csv::Reader::from_path(path).unwrap().headers().unwrap().iter().map(String::from).collect()
    };
    // A curve calls `final_epsilon` by the name of its key.
    let measured = metrics().into_iter().chain(["epsilon".to_owned()]);
    let estimates = measured.cartesian_product(["", "_mean", "_sd", "_low", "_high"]);
    let in_any_table = [
        estimates.map(|(metric, suffix)| metric + suffix).collect_vec(),
        page.section("The columns of a setting").entries(),
        Page::of_reference("spec.md").section("`[[learner]]`").entries(),
        header(&desk.path("returns.csv")),
    ]
    .concat();

    let mut names = Vec::new();
    for run in desk.list("runs") {
        let folder = desk.path("runs").join(run);
        for path in files_under(&folder) {
            let name = documented_name(path.strip_prefix(&folder).unwrap());
            let own = page.section(&format!("`{name}`")).mentions();
            if name.ends_with(".csv") {
                let documented = [own, in_any_table.clone()].concat();
                assert_eq!(missing(&header(&path), &documented), NONE, "of {name}");
            } else if name == "run.json" {
                let manifest: serde_json::Value =
                    serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
                let tables = [&manifest, &manifest["data"], &manifest["timings"]];
                let keys = tables.into_iter().flat_map(|it| it.as_object().unwrap().keys());
                assert_eq!(missing(&keys.cloned().collect_vec(), &own), NONE, "of {name}");
            }
            names.push(name);
        }
    }
    assert_eq!(missing(&names, &page.mentions()), NONE);

    // The runs must have written each table that has a section, or its columns went unchecked.
    let titles = page.0.iter().filter_map(|line| heading(line));
    assert_eq!(missing(&titles.flat_map(|it| code_words(it.1)).collect_vec(), &names), NONE);
}

#[test]
fn a_link_to_a_missing_page_or_heading_is_broken() {
    let desk = Desk::new("");
    desk.write("other.md", "## The `[[learner]]` block, at_most\n```sh\n# Comment\n```");
    desk.write(
        "page.md",
        "# Top\n[a](#top) [`b`](other.md#the-learner-block-at_most) [c](https://example.org)\n\
         `[d](code.md)` ![e](gone.svg) [f](other.md#comment) [g](#bottom)",
    );
    assert_eq!(broken_links(&desk.path("page.md")), ["gone.svg", "other.md#comment", "#bottom"]);
}

#[test]
fn every_link_in_the_manual_resolves() {
    let files = ["README.md", "ARCHITECTURE.md", "docs"].map(|it| files_under(&root().join(it)));
    let pages = files.iter().flatten().filter(|path| path.extension().is_some_and(|it| it == "md"));
    let (mut links, mut broken) = (0, Vec::new());
    for path in pages {
        links += Page::read(path).links().len();
        let name = path.strip_prefix(root()).unwrap().display();
        broken.extend(broken_links(path).into_iter().map(|link| format!("{name}: {link}")));
    }
    assert_eq!(broken, NONE);
    assert!(links > 100, "only {links} links were found");
}
