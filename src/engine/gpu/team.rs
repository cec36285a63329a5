//! Chooses how many GPU lanes share a learner, and how they sum across lanes. `GpuEngine` makes the
//! choice for each number of features, and `shaders/team.wgsl` carries it out.

use crate::error::{Error, Result};
use crate::learner::Structure;

/// A quad is four numbers. 32 weights and their 32 features fit a lane's registers on current GPUs.
const QUADS_IN_REGISTERS: u32 = 8;
/// The vectors of that length that fit, with the features as one of them.
const VECTORS_IN_REGISTERS: u32 = 3;
/// The most quads in a lane, even under `--lanes`: the unrolled code grows with them, and the
/// simplex solver has 128 bits to mark a lane's weights with.
const MAX_QUADS: u32 = 32;
/// The largest workgroup that every adapter supports.
const MAX_LANES: u32 = 256;
/// Values that a lane adds up in one stage through workgroup memory.
const STAGE_WIDTH: u32 = 16;
/// The subgroup size of the GPUs in Apple's M and A chips.
const APPLE_SUBGROUP_SIZE: u32 = 32;

/// The range of an adapter's subgroup sizes. wgpu cannot fix the size, so a kernel must work
/// anywhere in this range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SubgroupSizes {
    pub least: u32,
    pub greatest: u32,
}

impl SubgroupSizes {
    /// Under Metal, wgpu reports 4 to 64 for every GPU, though Apple's own have 32. If one ever
    /// has fewer, `lanes_are_sound` in `shaders/lanes/subgroup.wgsl` stops the run.
    pub fn of(adapter: &wgpu::AdapterInfo) -> Self {
        let (least, greatest) = (adapter.subgroup_min_size, adapter.subgroup_max_size);
        let is_apples = adapter.name.starts_with("Apple M") || adapter.name.starts_with("Apple A");
        Self { least: if is_apples { APPLE_SUBGROUP_SIZE } else { least }, greatest }
    }
}

/// The layout of one learner's vectors over GPU lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Team {
    pub features: u32,
    pub lanes: u32,
    /// Lanes that sum by shuffles before workgroup memory takes over; `None` without subgroups.
    pub shuffled: Option<u32>,
    pub workgroup_size: u32,
    pub subgroups: Option<SubgroupSizes>,
}

impl Team {
    /// By default, takes the fewest lanes that hold the weights in registers: each further lane
    /// repeats a round's scalar work.
    pub fn new(
        features: u32,
        lanes: Option<u32>,
        subgroups: Option<SubgroupSizes>,
    ) -> Result<Self> {
        let fewest = |quads_each: u32| features.div_ceil(4 * quads_each).next_power_of_two();
        let lanes = lanes.unwrap_or(fewest(QUADS_IN_REGISTERS));
        let allowed = fewest(MAX_QUADS)..=Self::most_lanes(features);
        if !lanes.is_power_of_two() || !allowed.contains(&lanes) {
            let (least, greatest) = allowed.into_inner();
            return Err(Error::Input(format!(
                "--lanes is {lanes}, but {features} features need a power of two from {least} to {greatest}"
            )));
        }
        Ok(Self::with_lanes(features, lanes, subgroups))
    }

    fn with_lanes(features: u32, lanes: u32, subgroups: Option<SubgroupSizes>) -> Self {
        Self {
            features,
            lanes,
            subgroups,
            shuffled: subgroups.map(|sizes| sizes.least.min(lanes)),
            workgroup_size: lanes.max(64).max(subgroups.map_or(0, |sizes| sizes.greatest)),
        }
    }

    /// This team, with as many more lanes as keep the vectors of a learner's rule in registers.
    pub fn widened_for(self, structure: Structure) -> Self {
        let vectors = structure.rule().map_or(0, |rule| rule.program(false).live_vectors as u32);
        if vectors <= VECTORS_IN_REGISTERS {
            return self;
        }
        let quads_each = (QUADS_IN_REGISTERS * VECTORS_IN_REGISTERS / vectors).max(1);
        let wanted = self.features.div_ceil(4 * quads_each).next_power_of_two();
        let lanes = wanted.clamp(self.lanes, Self::most_lanes(self.features));
        Self::with_lanes(self.features, lanes, self.subgroups)
    }

    /// The widest team allowed for `features`. A wider one would only add lanes of padding, or
    /// would not fit a workgroup.
    pub fn most_lanes(features: u32) -> u32 {
        features.div_ceil(4).next_power_of_two().min(MAX_LANES)
    }

    /// Groups of four weights in each lane.
    pub fn quads(self) -> u32 {
        self.features.div_ceil(4 * self.lanes)
    }

    pub fn padded_features(self) -> usize {
        (4 * self.quads() * self.lanes) as usize
    }

    pub fn vector_bytes(self) -> usize {
        self.padded_features() * size_of::<f32>()
    }

    /// The number of teams in a workgroup.
    pub fn per_workgroup(self) -> u32 {
        self.workgroup_size / self.lanes
    }

    pub fn workgroups(self, teams: usize) -> u32 {
        (teams as u32).div_ceil(self.per_workgroup())
    }

    /// The constants that `shaders/team.wgsl` expects.
    pub fn constants(self) -> [(&'static str, u32); 9] {
        let shuffled = self.shuffled.unwrap_or(1);
        let groups = self.lanes / shuffled;
        let near_groups = groups.min(STAGE_WIDTH);
        [
            ("FEATURES", self.features),
            ("LANES", self.lanes),
            ("QUADS", self.quads()),
            ("WORKGROUP_SIZE", self.workgroup_size),
            ("SHUFFLED", shuffled),
            ("SHUFFLE_STAGES", shuffled.ilog2()),
            ("NEAR_GROUPS", near_groups),
            ("FAR_GROUPS", groups / near_groups),
            ("EXCHANGE_SLOTS", self.workgroup_size / shuffled),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::limits;

    #[test]
    fn every_width_gets_a_team_that_fits_registers_and_subgroups() {
        let sizes = SubgroupSizes { least: 8, greatest: 128 };
        for features in 1..=limits::FEATURES as u32 {
            let team = Team::new(features, None, Some(sizes)).unwrap();
            assert!(
                team.quads() <= QUADS_IN_REGISTERS && team.padded_features() >= features as usize
            );
            assert!(
                team.workgroup_size <= MAX_LANES
                    && team.workgroup_size.is_multiple_of(sizes.greatest)
            );
            assert!(team.shuffled.is_some_and(|shuffled| shuffled <= sizes.least));
        }
    }

    #[test]
    fn under_metal_only_apples_own_gpus_shuffle_across_32_lanes() {
        let shuffled = |name: &str| {
            let adapter = wgpu::AdapterInfo {
                name: name.into(),
                subgroup_min_size: 4,
                subgroup_max_size: 64,
                ..wgpu::AdapterInfo::new(wgpu::DeviceType::IntegratedGpu, wgpu::Backend::Metal)
            };
            Team::new(5000, None, Some(SubgroupSizes::of(&adapter))).unwrap().shuffled.unwrap()
        };
        assert_eq!(["Apple M2 Max", "Apple A18 Pro GPU"].map(shuffled), [32; 2]);
        assert_eq!(["Intel(R) UHD Graphics 630", "Apple Paravirtual device"].map(shuffled), [4; 2]);
    }

    #[test]
    fn an_impossible_lane_count_is_refused_with_the_range() {
        for lanes in [0, 2, 24, 256] {
            let message = Team::new(471, Some(lanes), None).unwrap_err().to_string();
            assert!(message.contains("from 4 to 128"), "{message}");
        }
    }
}
