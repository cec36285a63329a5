//! Running the command in a folder of its own.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

/// A folder with `sweep.toml` in it.
pub struct Desk(tempfile::TempDir);

pub struct Run {
    code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub type Row = HashMap<String, String>;

impl Desk {
    pub fn new(spec: &str) -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.write("sweep.toml", spec);
        desk
    }

    /// A desk with a copy of a folder under `tests/`.
    pub fn with_copy_of(folder: &str) -> Self {
        let desk = Self::new("");
        copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder), &desk.path(""));
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn start(&self, arguments: &str) -> Child {
        self.command(arguments).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_regretta"));
        command.args(arguments.split(' ')).current_dir(self.0.path());
        command
    }

    pub fn write(&self, name: &str, contents: &str) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.0.path().join(name)).ok()
    }

    pub fn rows(&self, name: &str) -> Vec<Row> {
        csv::Reader::from_path(self.0.path().join(name))
            .unwrap()
            .deserialize()
            .map(Result::unwrap)
            .collect()
    }

    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.0.path().join(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Does as a page of the manual says, and returns what each command printed. A block of TOML that
    /// begins with a file's name is saved as that file.
    pub fn follow(&self, page: &str) -> Vec<String> {
        let text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(page)).unwrap();
        let mut printed = Vec::new();
        for block in text.split("```").skip(1).step_by(2) {
            if let Some((name, _)) =
                block.strip_prefix("toml\n# ").and_then(|it| it.split_once('\n'))
            {
                self.write(name, &block["toml\n".len()..]);
            }
            let lines = block.strip_prefix("sh\n").into_iter().flat_map(str::lines);
            for line in
                lines.filter_map(|line| line.split(" #").next()?.trim().strip_prefix("regretta "))
            {
                let (arguments, file) = line.split_once(" > ").unwrap_or((line, "printed.txt"));
                printed.push(self.expect(0, &arguments.replace('\'', "")).stdout);
                self.write(file, &printed[printed.len() - 1]);
            }
        }
        printed
    }

    #[track_caller]
    pub fn expect(&self, code: i32, arguments: &str) -> Run {
        self.expect_with(&[], code, arguments)
    }

    #[track_caller]
    pub fn expect_with(&self, environment: &[(&str, &str)], code: i32, arguments: &str) -> Run {
        let output = self.command(arguments).envs(environment.iter().copied()).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let run = Run { code: output.status.code(), stdout, stderr };
        assert_eq!(run.code, Some(code), "{arguments}\n{}\n{}", run.stdout, run.stderr);
        run
    }
}

/// Asserts that the commands printed each line of the page's `text` blocks. It passes over a line
/// that marks a cut, and the lines that depend on the machine.
#[track_caller]
pub fn assert_quotes(page: &str, printed: &[String]) {
    const SKIPPED: [&str; 4] = ["…", "Engine:", "Speed:", "Checked:"];
    let text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(page)).unwrap();
    let printed = printed.concat();
    let mut quoted = 0;
    for block in text.split("```").skip(1).step_by(2).filter_map(|it| it.strip_prefix("text\n")) {
        for line in block.lines() {
            if line.is_empty() || SKIPPED.iter().any(|start| line.starts_with(*start)) {
                continue;
            }
            let found = printed.lines().any(|it| it.split_whitespace().eq(line.split_whitespace()));
            assert!(found, "{page} quotes\n{line}\nbut its commands printed\n{printed}");
            quoted += 1;
        }
    }
    assert!(quoted > 0, "{page} quotes no output");
}

pub fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() {
            copy(&from, &to);
        } else {
            fs::copy(from, to).unwrap();
        }
    }
}
