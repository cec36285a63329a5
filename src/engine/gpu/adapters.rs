//! Finding adapters, and choosing one.

use itertools::Itertools;
use wgpu::{Adapter, AdapterInfo, DeviceType, Features};

use crate::error::{Error, Result};

const NO_ADAPTER: &str = "no GPU adapter was found. Install your GPU's Vulkan driver, or Mesa's \
    software one (Debian and Ubuntu: apt-get install mesa-vulkan-drivers libvulkan1), or use \
    --engine cpu";

/// The adapters that `WGPU_BACKEND` allows, the most capable first.
fn all() -> Vec<Adapter> {
    let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    let backends = descriptor.backends;
    let mut adapters =
        pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(backends));
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    });
    adapters
}

pub fn has_hardware() -> bool {
    all().iter().any(|adapter| !is_software(&adapter.get_info()))
}

pub fn is_software(info: &AdapterInfo) -> bool {
    info.device_type == DeviceType::Cpu
}

pub fn name(info: &AdapterInfo) -> String {
    format!("{} [{:?}, {}]", info.name, info.backend, info.driver_info)
}

/// The adapters that `wanted` lists, each by its number or part of its name; by default the first.
/// `all` is every one like the first.
pub fn choose(wanted: Option<&str>) -> Result<Vec<Adapter>> {
    let adapters = all();
    let names: Vec<String> = adapters.iter().map(|adapter| name(&adapter.get_info())).collect();
    let positions = match (names.is_empty(), wanted.unwrap_or_default()) {
        (true, _) => return Err(Error::Device(NO_ADAPTER.into())),
        (_, wanted) => positions(&names, wanted).map_err(|cause| {
            Error::Input(format!("{cause}; this machine has {}", names.join("; ")))
        })?,
    };
    Ok(positions.into_iter().map(|position| adapters[position].clone()).collect())
}

fn positions(names: &[String], wanted: &str) -> Result<Vec<usize>, String> {
    let find = |wanted: &str| match wanted.parse::<u8>() {
        Ok(number) => Some(usize::from(number)).filter(|&number| number < names.len()),
        Err(_) => {
            names.iter().position(|name| name.to_lowercase().contains(&wanted.to_lowercase()))
        }
    };
    let positions = match find(wanted) {
        _ if wanted == "all" => Some(names.iter().positions(|name| *name == names[0]).collect()),
        Some(position) => Some(vec![position]),
        None => wanted.split(',').map(|each| find(each.trim())).collect(),
    };
    let positions: Vec<usize> =
        positions.ok_or_else(|| format!("no adapter matches {wanted:?}"))?;
    match positions.iter().map(|&position| &names[position]).all_equal() {
        true => Ok(positions),
        false => Err(
            "the devices of a run must be of one kind, or its bits would depend on which ran what"
                .into(),
        ),
    }
}

/// What `regretta devices` says of an adapter.
pub struct Listing {
    pub name: String,
    pub kind: &'static str,
    /// The least and greatest size, if it has subgroups.
    pub subgroups: Option<(u32, u32)>,
    pub binding_bytes: u64,
}

pub fn describe_all() -> Result<Vec<Listing>> {
    let listing = |adapter: &Adapter| {
        let info = adapter.get_info();
        Listing {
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
    };
    let listings: Vec<Listing> = all().iter().map(listing).collect();
    if listings.is_empty() { Err(Error::Device(NO_ADAPTER.into())) } else { Ok(listings) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn several_devices_must_be_of_one_kind() {
        let names =
            ["H100 [Vulkan]", "A10 [Vulkan]", "H100 [Vulkan]", "H100 [Dx12]"].map(String::from);
        for (wanted, expected) in
            [("", &[0][..]), ("a10", &[1]), ("all", &[0, 2]), ("2, 0", &[2, 0])]
        {
            assert_eq!(positions(&names, wanted).unwrap(), expected);
        }
        assert!(positions(&names, "0,1").unwrap_err().contains("one kind"));
        assert!(positions(&names, "0,4").unwrap_err().contains("no adapter matches"));
    }
}
