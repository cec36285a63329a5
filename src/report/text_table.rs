//! A table whose cells are already words. The page shows such tables, and `regretta report --table`
//! prints one as LaTeX or Markdown, in which users' text stays text.

use itertools::Itertools;

use crate::named::named_enum;

named_enum! {
    /// A language in which to print a table.
    pub enum TableMarkup {
        Latex = "latex",
        Markdown = "markdown",
    }
}

/// The names that LaTeX has for the letters from α to ω. An omicron is a plain o.
const GREEK: &str = "\\alpha \\beta \\gamma \\delta \\varepsilon \\zeta \\eta \\theta \\iota \\kappa \
    \\lambda \\mu \\nu \\xi o \\pi \\rho \\varsigma \\sigma \\tau \\upsilon \\phi \\chi \\psi \\omega";

pub struct TextTable {
    pub heading: &'static str,
    pub introduction: String,
    pub header: Vec<&'static str>,
    pub rows: Vec<Vec<String>>,
}

impl TextTable {
    pub fn marked_up(&self, markup: TableMarkup) -> String {
        match markup {
            TableMarkup::Latex => self.latex(),
            TableMarkup::Markdown => self.markdown(),
        }
    }

    /// Whether each column holds numbers, and so should be set to the right.
    pub fn numeric_columns(&self) -> Vec<bool> {
        let is_numeric = |(column, name): (usize, &&str)| {
            let mut first_words = self.rows.iter().filter_map(|row| row[column].split(' ').next());
            !["learner", "pick", "asset"].contains(name) && first_words.any(is_number)
        };
        self.header.iter().enumerate().map(is_numeric).collect()
    }

    /// The header and then the rows, each as its escaped cells with `separator` between them.
    fn lines(&self, escape: fn(&str) -> String, separator: &str) -> (String, Vec<String>) {
        let row = |row: &Vec<String>| row.iter().map(|cell| escape(cell)).join(separator);
        (
            self.header.iter().copied().map(escape).join(separator),
            self.rows.iter().map(row).collect(),
        )
    }

    fn alignments<'a>(&self, [left, right]: [&'a str; 2]) -> impl Iterator<Item = &'a str> {
        self.numeric_columns()
            .into_iter()
            .map(move |is_numeric| if is_numeric { right } else { left })
    }

    fn markdown(&self) -> String {
        let (header, rows) = self.lines(markdown_cell, " | ");
        let rule = self.alignments(["---", "---:"]).join(" | ");
        [header, rule].iter().chain(&rows).map(|line| format!("| {line} |")).join("\n")
    }

    fn latex(&self) -> String {
        let (header, rows) = self.lines(latex_cell, " & ");
        format!(
            "% Needs \\usepackage{{booktabs}}.\n\\begin{{tabular}}{{{}}}\n\\toprule\n{header} \\\\\n\
             \\midrule\n{}\\bottomrule\n\\end{{tabular}}",
            self.alignments(["l", "r"]).join(""),
            rows.iter().format_with("", |row, write| write(&format_args!("{row} \\\\\n")))
        )
    }
}

fn is_number(word: &str) -> bool {
    word.parse().is_ok_and(f64::is_finite)
}

fn markdown_cell(text: &str) -> String {
    let escape = |character| {
        "\\`*_[]<>|&~$:@".contains(character).then_some('\\').into_iter().chain([character])
    };
    text.chars().flat_map(escape).collect()
}

/// Sets a number, or a mean with its margin, as mathematics, and anything else as text.
fn latex_cell(text: &str) -> String {
    if !text.split(" ± ").all(is_number) {
        return text.chars().map(latex_character).collect();
    }
    let number = |number: &str| match number.split_once('e') {
        Some((digits, power)) => format!("{digits}\\times10^{{{power}}}"),
        None => number.into(),
    };
    format!("${}$", text.split(" ± ").map(number).join(" \\pm "))
}

fn latex_character(character: char) -> String {
    match character {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{character}"),
        '\\' => "\\textbackslash{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '^' => "\\textasciicircum{}".into(),
        // LaTeX's default font has other signs in these places.
        '<' | '>' | '|' => format!("${character}$"),
        'α'..='ω' => format!(
            "${}$",
            GREEK.split(' ').nth(character as usize - 'α' as usize).unwrap_or_default()
        ),
        _ => character.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_in_a_name_is_escaped_and_numbers_are_typeset() {
        let table = TextTable {
            heading: "",
            introduction: String::new(),
            header: vec!["learner", "test_rmse"],
            rows: vec![vec![r"\x{a}|<b> 5% λω".into(), "-1.5e-4 ± 0.01".into()]],
        };
        let latex = table.marked_up(TableMarkup::Latex);
        let row = r"\textbackslash{}x\{a\}$|$$<$b$>$ 5\% $\lambda$$\omega$ & $-1.5\times10^{-4} \pm 0.01$ \\";
        assert!(latex.contains("{lr}") && latex.contains(row), "{latex}");
        assert_eq!(
            table.marked_up(TableMarkup::Markdown),
            "| learner | test\\_rmse |\n| --- | ---: |\n| \\\\x{a}\\|\\<b\\> 5% λω | -1.5e-4 ± 0.01 |"
        );
    }
}
