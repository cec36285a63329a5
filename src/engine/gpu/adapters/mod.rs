//! Finds the machine's GPU adapters and chooses among them, for `GpuPool`, `job::engine_choice` and
//! `regretta devices`. `docs/reference/gpus.md` states the rules.

mod cuda;
mod machine;
mod nvidia;

use std::path::Path;

use wgpu::{Adapter, AdapterInfo, DeviceType, Features};

use self::machine::SystemGpus;
use crate::error::Result;

/// The adapters that wgpu finds, and the machine around them. Finding them starts every driver,
/// so it is done once for an engine.
pub struct Adapters {
    found: Vec<Adapter>,
    machine: SystemGpus,
}

/// What `regretta devices` says of an adapter.
pub struct AdapterListing {
    pub name: String,
    pub kind: &'static str,
    /// The least and greatest subgroup size, if the adapter has subgroups.
    pub subgroups: Option<(u32, u32)>,
    pub binding_bytes: u64,
}

impl Adapters {
    pub fn find() -> Self {
        let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
        let backends = descriptor.backends;
        let found =
            pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(backends));
        let variable = |name: &str| Some(std::env::var_os(name)?.to_string_lossy().into_owned());
        let infos = found.iter().map(Adapter::get_info).collect();
        Self { found, machine: SystemGpus::new(infos, Path::new("/"), &variable) }
    }

    /// The adapters that `--device` lists; by default the first.
    pub fn choose(&self, wanted: Option<&str>) -> Result<Vec<Adapter>> {
        Ok(self.machine.choose(wanted)?.into_iter().map(|at| self.found[at].clone()).collect())
    }

    pub fn has_hardware(&self) -> bool {
        self.machine.hardware().is_some()
    }

    pub fn has_discrete(&self) -> bool {
        self.machine.hardware() == Some(DeviceType::DiscreteGpu)
    }

    /// Why a GPU that the user may expect is not among the adapters.
    pub fn warnings(&self) -> Vec<String> {
        self.machine.warnings()
    }

    /// Whether the user has asked, by `CUDA_VISIBLE_DEVICES`, that no card be used.
    pub fn are_switched_off(&self) -> bool {
        self.machine.cards_are_switched_off()
    }

    /// The usable adapters, in the order in which `--device` numbers them.
    pub fn list(&self) -> Result<Vec<AdapterListing>> {
        Ok(self.machine.usable()?.iter().map(|&at| AdapterListing::new(&self.found[at])).collect())
    }
}

impl AdapterListing {
    fn new(adapter: &Adapter) -> Self {
        let info = adapter.get_info();
        Self {
            name: name(&info),
            kind: match info.device_type {
                DeviceType::DiscreteGpu => "discrete",
                DeviceType::IntegratedGpu => "integrated",
                DeviceType::VirtualGpu => "virtual",
                DeviceType::Other => "other",
                DeviceType::Cpu => "software",
            },
            subgroups: (adapter.features().contains(Features::SUBGROUP))
                .then_some((info.subgroup_min_size, info.subgroup_max_size)),
            binding_bytes: adapter.limits().max_storage_buffer_binding_size,
        }
    }
}

pub fn is_software(info: &AdapterInfo) -> bool {
    info.device_type == DeviceType::Cpu
}

pub fn name(info: &AdapterInfo) -> String {
    format!("{} [{:?}, {}]", info.name, info.backend, info.driver_info)
}

#[cfg(test)]
pub fn choose(wanted: Option<&str>) -> Result<Vec<Adapter>> {
    Adapters::find().choose(wanted)
}

#[cfg(test)]
mod tests;
