//! Measures the loop over the rounds in a listing of AMD's or NVIDIA's machine code, for `driver`.

use std::collections::{HashMap, HashSet};

use crate::Result;

/// The instructions after which the next in the listing does not run. NVK's conditional
/// branch starts with its predicate instead, as in `@!p0 bra L2`.
const NEVER_FALL_THROUGH: [&str; 4] = ["s_branch", "s_endpgm", "bra", "exit"];

/// The number of instructions in the longest loop. Each counts once, whether it is in an inner
/// loop or on a rare branch. `total` is the driver's own count for the whole listing.
pub fn longest_loop(listing: &str, total: u64) -> Result<usize> {
    let (instructions, labels) = parse(listing);
    if instructions.len() as u64 != total {
        return Err(
            format!("read {} of a listing's {total} instructions", instructions.len()).into()
        );
    }
    let mut predecessors = vec![Vec::new(); instructions.len() + 1];
    let mut back_edges = Vec::new();
    for (at, words) in instructions.iter().enumerate() {
        if !NEVER_FALL_THROUGH.contains(&words[0]) {
            predecessors[at + 1].push(at);
        }
        if let Some(label) = branch_target(words) {
            let target =
                *labels.get(label).ok_or(format!("the listing lacks the label {label}"))?;
            predecessors[target].push(at);
            if target <= at {
                back_edges.push((at, target));
            }
        }
    }
    let lengths = back_edges.into_iter().map(|(end, start)| loop_length(start, end, &predecessors));
    Ok(lengths.max().ok_or("the listing has no loop")?)
}

/// Each instruction's words, and the number of the instruction at each label.
fn parse(listing: &str) -> (Vec<Vec<&str>>, HashMap<&str, usize>) {
    let (mut instructions, mut labels) = (Vec::new(), HashMap::new());
    for line in listing.lines() {
        let words: Vec<_> = line.split_whitespace().collect();
        let label = match words[..] {
            [] => None,
            _ if line.starts_with([' ', '\t', '@']) => {
                instructions.push(words);
                None
            }
            ["block" | "block.u", _, label, ..] => Some(label),
            [first, ..] => first.strip_suffix(':'),
        };
        labels.extend(label.map(|label| (label, instructions.len())));
    }
    (instructions, labels)
}

fn branch_target<'a>(words: &[&'a str]) -> Option<&'a str> {
    let is_branch =
        |word: &str| matches!(word, "bra" | "s_branch") || word.starts_with("s_cbranch");
    words.windows(2).find(|pair| is_branch(pair[0])).map(|pair| pair[1])
}

/// Counts the instructions from which `end` can be reached without passing `start`. The span
/// between the two would be too much, as compilers put code that follows a loop inside it.
fn loop_length(start: usize, end: usize, predecessors: &[Vec<usize>]) -> usize {
    let (mut members, mut pending) = (HashSet::from([start]), vec![end]);
    while let Some(at) = pending.pop() {
        if members.insert(at) {
            pending.extend(&predecessors[at]);
        }
    }
    members.len()
}
