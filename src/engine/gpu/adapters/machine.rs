//! Decides which adapters a run may use, and explains why a GPU is missing. `Adapters` calls it
//! with a plain description of the machine, so that tests can make one up.

use std::path::Path;

use itertools::Itertools;
use wgpu::{AdapterInfo, Backend, DeviceType};

use super::cuda::{self, CudaNumbering};
use super::nvidia::NvidiaDriver;
use super::{is_software, name};
use crate::error::{Error, Result};

const NO_DRIVER: &str = "Install your GPU's Vulkan driver, or Mesa's software one (Debian and \
    Ubuntu: apt-get install mesa-vulkan-drivers libvulkan1), or use --engine cpu";

/// Environment variables that can keep an installed driver from being loaded.
const DRIVER_FILTERS: [&str; 5] = [
    "WGPU_BACKEND",
    "VK_DRIVER_FILES",
    "VK_ICD_FILENAMES",
    "VK_LOADER_DRIVERS_SELECT",
    "VK_LOADER_DRIVERS_DISABLE",
];

/// The adapters, NVIDIA driver and environment variables that decide where a run may go.
pub struct SystemGpus {
    /// Every adapter that wgpu finds. Elsewhere an adapter is known by its position here.
    adapters: Vec<AdapterInfo>,
    /// The adapters that may be used, the most capable first.
    usable: Vec<usize>,
    nvidia: Option<NvidiaDriver>,
    numbering: CudaNumbering,
    /// The value of `CUDA_VISIBLE_DEVICES`.
    visible_devices: Option<String>,
    /// The variables of [`DRIVER_FILTERS`] that are set.
    driver_filters: Vec<&'static str>,
    /// Whether this process is part of a Slurm job that was given a GPU.
    has_slurm_gpu: bool,
}

impl SystemGpus {
    /// Reads the files under `root`, and the environment through `variable`.
    pub fn new(
        adapters: Vec<AdapterInfo>,
        root: &Path,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Self {
        let nvidia = NvidiaDriver::find(root);
        let numbering =
            CudaNumbering::new(&adapters, nvidia.as_ref().map_or(&[], |driver| &driver.cards));
        let visible_devices = variable("CUDA_VISIBLE_DEVICES");
        let visible = numbering.visible(visible_devices.as_deref());
        let place = |(at, info): (usize, &AdapterInfo)| {
            let in_list = match numbering.indices[at] {
                Some(index) if visible_devices.is_some() => {
                    visible.iter().position(|&each| each == index)?
                }
                _ => usize::MAX,
            };
            Some((rank(info.device_type), in_list, at))
        };
        let usable =
            adapters.iter().enumerate().filter_map(place).sorted_unstable().map(|(.., at)| at);

        // The first two list the GPUs' numbers, so that "0" is one GPU. The third counts them.
        let is_set = |name: &str| variable(name).is_some_and(|value| !value.is_empty());
        let has_slurm_gpu = is_set("SLURM_JOB_GPUS")
            || is_set("SLURM_STEP_GPUS")
            || variable("SLURM_GPUS_ON_NODE").and_then(|count| count.parse().ok()) > Some(0_u32);
        Self {
            usable: usable.collect(),
            driver_filters: DRIVER_FILTERS.into_iter().filter(|name| is_set(name)).collect(),
            adapters,
            nvidia,
            numbering,
            visible_devices,
            has_slurm_gpu,
        }
    }

    /// The adapters that may be used, the most capable first. To have none is an error.
    pub fn usable(&self) -> Result<&[usize]> {
        if self.usable.is_empty() {
            let reason = self.missing_card().unwrap_or_else(|| NO_DRIVER.into());
            return Err(Error::Device(format!("no GPU adapter was found. {reason}")));
        }
        Ok(&self.usable)
    }

    /// The kind of the most capable usable adapter, unless that is software or there is none.
    pub fn hardware(&self) -> Option<DeviceType> {
        let first = &self.adapters[*self.usable.first()?];
        (!is_software(first)).then_some(first.device_type)
    }

    pub fn cards_are_switched_off(&self) -> bool {
        self.visible_devices.as_deref().is_some_and(cuda::allows_none)
    }

    /// The adapters that `--device` lists; by default the first.
    pub fn choose(&self, wanted: Option<&str>) -> Result<Vec<usize>> {
        let (usable, wanted) = (self.usable()?, wanted.unwrap_or_default());
        let names: Vec<String> = usable.iter().map(|&at| name(&self.adapters[at])).collect();
        let numbers = numbers(&names, wanted).map_err(|cause| {
            let has = format!("{cause}; this machine has {}", names.join("; "));
            Error::Input([has].into_iter().chain(self.missing_card()).join(". "))
        })?;
        let first = &self.adapters[usable[numbers[0]]];
        let is_named = wanted != "all" && wanted.contains(char::is_alphabetic);
        if self.has_slurm_gpu && is_software(first) && !is_named {
            return Err(Error::Device(format!(
                "this Slurm job asked for a GPU, so it will not run on the software adapter {}. {}",
                first.name,
                self.missing_card()
                    .unwrap_or("Install the GPU's Vulkan driver on this node".into())
            )));
        }
        Ok(numbers.into_iter().map(|number| usable[number]).collect())
    }

    pub fn warnings(&self) -> Vec<String> {
        let unused_grant = (self.has_slurm_gpu && self.hardware().is_none()).then_some(
            "this Slurm job asked for a GPU, but Vulkan sees none; install the GPU's Vulkan driver \
             on this node",
        );
        let has_choice = self.visible_devices.is_some() && !self.cards_are_switched_off();
        let guess = (has_choice && self.numbering.is_guess).then_some(
            "the driver gives no PCI addresses, so CUDA_VISIBLE_DEVICES was applied to NVIDIA's \
             adapters in the order of their listing; see in nvidia-smi that the right card is busy",
        );
        let missing = self.missing_card().or(unused_grant.map(String::from));
        missing.into_iter().chain(guess.map(String::from)).collect()
    }

    /// Why an NVIDIA card that is there cannot be used, and the remedy.
    fn missing_card(&self) -> Option<String> {
        let CudaNumbering { cards, indices, .. } = &self.numbering;
        if self.nvidia.is_none() && cards.is_empty() {
            return None;
        }
        let visible = self.numbering.visible(self.visible_devices.as_deref());
        match self.visible_devices.as_deref() {
            Some(list) if list.starts_with("MIG-") => {
                return Some(
                    "CUDA_VISIBLE_DEVICES names a MIG instance, which Vulkan cannot address. Ask \
                     for a whole card, with MIG mode off"
                        .into(),
                );
            }
            Some(list) if cuda::allows_none(list) || (visible.is_empty() && !cards.is_empty()) => {
                return Some(format!(
                    "CUDA_VISIBLE_DEVICES is {list:?}, which allows none of NVIDIA's cards here. \
                     Unset it, or list an index or a UUID that `nvidia-smi -L` shows"
                ));
            }
            _ => {}
        }
        let unseen = visible.into_iter().find(|&index| !indices.contains(&Some(index)));
        let card = match unseen.map(|index| &cards[index]) {
            Some(card) => format!("An NVIDIA card ({} at {})", card.model, card.pci_address),
            None if cards.is_empty() => "An NVIDIA card".into(),
            None => return None,
        };
        let mut sentences = vec![format!("{card} is present, but Vulkan cannot see it")];
        if !self.driver_filters.is_empty() {
            sentences.push(format!("Try it without {}", self.driver_filters.join(" and ")));
        }
        sentences.push(self.nvidia.as_ref()?.remedy().into());
        if self.adapters.iter().all(|info| info.backend != Backend::Vulkan) {
            sentences.push("The Vulkan loader, libvulkan1, must be installed too".into());
        }
        Some(sentences.join(". "))
    }
}

fn rank(kind: DeviceType) -> u8 {
    match kind {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    }
}

/// The places in `names` of the adapters that `wanted` lists, each by its number or part of its
/// name. `all` is every one like the first.
fn numbers(names: &[String], wanted: &str) -> Result<Vec<usize>, String> {
    let find = |wanted: &str| match wanted.parse::<u8>() {
        Ok(number) => Some(usize::from(number)).filter(|&number| number < names.len()),
        Err(_) => {
            names.iter().position(|name| name.to_lowercase().contains(&wanted.to_lowercase()))
        }
    };
    let numbers = match find(wanted) {
        _ if wanted == "all" => Some(names.iter().positions(|name| *name == names[0]).collect()),
        Some(number) => Some(vec![number]),
        None => wanted.split(',').map(|each| find(each.trim())).collect(),
    };
    let numbers: Vec<usize> = numbers.ok_or_else(|| format!("no adapter matches {wanted:?}"))?;
    match numbers.iter().map(|&number| &names[number]).all_equal() {
        true => Ok(numbers),
        false => Err(
            "the devices of a run must be of one kind, or its bits would depend on which ran what"
                .into(),
        ),
    }
}
