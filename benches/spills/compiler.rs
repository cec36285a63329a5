//! Has a Vulkan driver compile WGSL as it would under wgpu, and returns the driver's statistics and
//! listings. `main` calls it for each kernel.

#![expect(unsafe_code, reason = "wgpu does not ask a driver what it made, so this calls Vulkan")]

use std::collections::HashMap;
use std::ffi::{CStr, CString};

use ash::ext::robustness2;
use ash::khr::pipeline_executable_properties;
use ash::vk;
use naga::back::spv;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use crate::Result;

/// The most bindings that a kernel has. The first is a uniform buffer, and the rest are storage
/// buffers.
const BINDINGS: usize = 11;

/// An open Vulkan device that compiles kernels. Its objects live until the process ends.
pub struct Compiler {
    /// The chip and the driver's version.
    pub description: String,
    device: ash::Device,
    executables: pipeline_executable_properties::Device,
    layout: vk::PipelineLayout,
    _loader: ash::Entry,
}

/// What a driver says of a compiled kernel, under its own names.
pub struct Executable {
    statistics: HashMap<String, u64>,
    listings: HashMap<String, String>,
}

impl Executable {
    pub fn statistic(&self, name: &str) -> Result<u64> {
        Ok(*self.statistics.get(name).ok_or(format!("the driver reports no {name:?}"))?)
    }

    pub fn listing(&self, name: &str) -> Result<&str> {
        Ok(self.listings.get(name).ok_or(format!("the driver gives no {name:?}"))?)
    }
}

impl Compiler {
    pub fn open() -> Result<Self> {
        // SAFETY: each call gets complete descriptions, and handles that are never destroyed.
        unsafe {
            let loader = ash::Entry::load()?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
            let instance = loader.create_instance(
                &vk::InstanceCreateInfo::default().application_info(&application),
                None,
            )?;
            let chip = *instance.enumerate_physical_devices()?.first().ok_or("it has no device")?;
            let device = open_device(&instance, chip)?;
            Ok(Self {
                description: describe(&instance, chip)?,
                executables: pipeline_executable_properties::Device::new(&instance, &device),
                layout: layout(&device)?,
                device,
                _loader: loader,
            })
        }
    }

    pub fn compile(&self, wgsl: &str) -> Result<Executable> {
        let (spirv, entry_point) = translate(wgsl)?;
        let capture = vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR
            | vk::PipelineCreateFlags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR;
        // SAFETY: as in `open`. naga has validated the module.
        let pipelines = unsafe {
            let code = vk::ShaderModuleCreateInfo::default().code(&spirv);
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(self.device.create_shader_module(&code, None)?)
                .name(&entry_point);
            let description = vk::ComputePipelineCreateInfo::default()
                .flags(capture)
                .stage(stage)
                .layout(self.layout);
            self.device.create_compute_pipelines(vk::PipelineCache::null(), &[description], None)
        };
        let executable = vk::PipelineExecutableInfoKHR::default()
            .pipeline(pipelines.map_err(|(_, error)| error)?[0]);
        Ok(Executable {
            statistics: self.statistics(&executable)?,
            listings: self.listings(&executable)?,
        })
    }

    fn statistics(
        &self,
        executable: &vk::PipelineExecutableInfoKHR,
    ) -> Result<HashMap<String, u64>> {
        // SAFETY: the pipeline captured its statistics, and only those that are u64 are read so.
        unsafe {
            (self.executables.get_pipeline_executable_statistics(executable)?.iter())
                .filter(|it| it.format == vk::PipelineExecutableStatisticFormatKHR::UINT64)
                .map(|it| Ok((it.name_as_c_str()?.to_str()?.into(), it.value.u64)))
                .collect()
        }
    }

    /// ash fetches only the listings' sizes, so a second call fetches their texts.
    fn listings(
        &self,
        executable: &vk::PipelineExecutableInfoKHR,
    ) -> Result<HashMap<String, String>> {
        // SAFETY: the pipeline captured its listings, and each gets a buffer of the size it names.
        unsafe {
            let mut listings =
                self.executables.get_pipeline_executable_internal_representations(executable)?;
            let mut texts: Vec<_> = listings.iter().map(|it| vec![0_u8; it.data_size]).collect();
            for (listing, text) in listings.iter_mut().zip(&mut texts) {
                listing.p_data = text.as_mut_ptr().cast();
            }
            let fetch = self.executables.fp().get_pipeline_executable_internal_representations_khr;
            let mut count = listings.len() as u32;
            fetch(self.device.handle(), executable, &mut count, listings.as_mut_ptr()).result()?;
            (listings.iter().zip(&texts))
                .map(|(listing, text)| {
                    let text = CStr::from_bytes_until_nul(text)?.to_str()?;
                    Ok((listing.name_as_c_str()?.to_str()?.into(), text.into()))
                })
                .collect()
        }
    }
}

/// The SPIR-V and its entry point. As under wgpu, naga bounds loops and checks the indices of
/// arrays, and leaves those of buffers to the driver.
fn translate(wgsl: &str) -> Result<(Vec<u32>, CString)> {
    let module = naga::front::wgsl::parse_str(wgsl)?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::SUBGROUP).validate(&module)?;
    let options = spv::Options {
        lang_version: (1, 3),
        bounds_check_policies: BoundsCheckPolicies {
            index: BoundsCheckPolicy::Restrict,
            buffer: BoundsCheckPolicy::Unchecked,
            ..Default::default()
        },
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        force_loop_bounding: true,
        ..Default::default()
    };
    let entry_point = CString::new(module.entry_points[0].name.as_str())?;
    Ok((spv::write_vec(&module, &info, &options, None)?, entry_point))
}

/// Opens the chip with robust buffer access, as wgpu does. NVK then guards every load.
fn open_device(instance: &ash::Instance, chip: vk::PhysicalDevice) -> Result<ash::Device> {
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let extensions = [pipeline_executable_properties::NAME, robustness2::NAME].map(CStr::as_ptr);
    let features = vk::PhysicalDeviceFeatures::default().robust_buffer_access(true);
    let mut robustness =
        vk::PhysicalDeviceRobustness2FeaturesEXT::default().robust_buffer_access2(true);
    let mut executables = vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default()
        .pipeline_executable_info(true);
    let description = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_extension_names(&extensions)
        .enabled_features(&features)
        .push_next(&mut robustness)
        .push_next(&mut executables);
    // SAFETY: the chip is the instance's, and the description is complete.
    Ok(unsafe { instance.create_device(chip, &description, None) }?)
}

fn describe(instance: &ash::Instance, chip: vk::PhysicalDevice) -> Result<String> {
    let mut driver = vk::PhysicalDeviceDriverProperties::default();
    let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
    // SAFETY: the chip is the instance's, which has Vulkan 1.2.
    unsafe { instance.get_physical_device_properties2(chip, &mut all) };
    let name = all.properties.device_name_as_c_str()?.to_str()?.to_owned();
    Ok(format!("{name}, {}", driver.driver_info_as_c_str()?.to_str()?))
}

fn layout(device: &ash::Device) -> Result<vk::PipelineLayout> {
    let bindings: [_; BINDINGS] = std::array::from_fn(|binding| {
        let kind = match binding {
            0 => vk::DescriptorType::UNIFORM_BUFFER,
            _ => vk::DescriptorType::STORAGE_BUFFER,
        };
        vk::DescriptorSetLayoutBinding::default()
            .binding(binding as u32)
            .descriptor_type(kind)
            .descriptor_count(1)
            .stage_flags(vk::ShaderStageFlags::COMPUTE)
    });
    let set = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    // SAFETY: both descriptions are complete.
    unsafe {
        let sets = [device.create_descriptor_set_layout(&set, None)?];
        let description = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
        Ok(device.create_pipeline_layout(&description, None)?)
    }
}
