//! Where one engine overtakes another.

/// The fewest learners from which the GPU stays ahead, given each engine's `(learners, rate)` in
/// ascending order. Past its last size, the CPU is taken to keep its best rate.
pub fn gpu_wins_from(gpu: &[(u64, f64)], cpu: &[(u64, f64)]) -> Option<u64> {
    let best = cpu.iter().map(|&(_, rate)| rate).max_by(f64::total_cmp)?;
    let cpu_rate =
        |learners| cpu.iter().find(|&&(size, _)| size == learners).map_or(best, |&(_, rate)| rate);
    let winning = gpu.iter().rev().take_while(|&&(learners, rate)| rate > cpu_rate(learners));
    winning.last().map(|&(learners, _)| learners)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lead_counts_only_if_it_lasts() {
        let cpu = [(1, 1.0), (4, 5.0), (16, 6.0)];
        assert_eq!(gpu_wins_from(&[(1, 2.0), (4, 4.0), (16, 7.0), (64, 9.0)], &cpu), Some(16));
        assert_eq!(gpu_wins_from(&[(1, 2.0), (4, 6.0), (16, 7.0), (64, 5.0)], &cpu), None);
        assert_eq!(gpu_wins_from(&[(1, 2.0)], &[]), None);
    }
}
