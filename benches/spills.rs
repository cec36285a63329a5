//! Registers and spills of the kernels, by AMD's shader compiler: `cargo bench --bench spills`.
//!
//! No GPU is needed, since Mesa's RADV driver (in `mesa-vulkan-drivers`) can compile for a chip
//! that is not there. RDNA2 stands in for other makers' chips. Exits with 1 if a default layout
//! spills.

#![expect(unsafe_code, reason = "wgpu cannot open a chip that is not there, so this calls Vulkan")]

use std::collections::HashMap;
use std::env;
use std::error::Error;
use std::process::{Command, ExitCode};

use ash::vk;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use regretta::{Spec, Sweep, probes};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SUBGROUP_SIZE: u32 = 32;
const DRIVER: [(&str, &str); 4] = [
    ("VK_ICD_FILENAMES", "/usr/share/vulkan/icd.d/radeon_icd.x86_64.json"),
    ("RADV_FORCE_FAMILY", "navi21"),
    ("RADV_PERFTEST", "cswave32"),
    ("RADV_DEBUG", "nocache"),
];
/// Features, a lane count if not the default, and the spec's `[evaluate]`. The forced layout must
/// spill, which shows that the check can fail.
const LAYOUTS: [(u32, Option<u32>, &str); 10] = [
    (100, None, ""),
    (100, Some(8), ""),
    (128, Some(1), ""),
    (500, None, ""),
    (1024, None, ""),
    (5000, None, ""),
    (8192, None, ""),
    (100, None, "regret = true"),
    (500, None, "regret = true"),
    (5000, None, "regret = true"),
];

fn main() -> Result<ExitCode> {
    if env::var_os("RADV_FORCE_FAMILY").is_none() {
        let unset = DRIVER.into_iter().filter(|(name, _)| env::var_os(name).is_none());
        let status = Command::new(env::current_exe()?).envs(unset).status()?;
        return Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    }

    let compiler = Compiler::open()?;
    let (mut default_spills, mut forced_spills) = (false, false);
    println!("kernel      N  lanes  registers  spilled bytes  instructions");
    for (features, forced, evaluate) in LAYOUTS {
        let spec = format!(
            "data.assets = {features}\nlearner = [{{ algorithm = 'apas' }}]\n[evaluate]\n{evaluate}"
        );
        let (lanes, kernels) =
            probes::kernels(&Sweep::new(Spec::parse(&spec)?)?, forced, SUBGROUP_SIZE)?;
        for (name, wgsl) in ["race", "draw_rows"].into_iter().zip(kernels) {
            let statistics = compiler.statistics(&spirv(&wgsl)?, name)?;
            let [registers, spilled, instructions] =
                ["VGPRs", "Scratch size", "Instructions"].map(|key| statistics[key]);
            let remark = if forced.is_some() { "forced" } else { evaluate };
            println!(
                "{name:<7}{features:>6}{lanes:>7}{registers:>11}{spilled:>15}{instructions:>14}  {remark}"
            );
            *(if forced.is_some() { &mut forced_spills } else { &mut default_spills }) |=
                spilled > 0;
        }
    }
    Ok(if forced_spills && !default_spills { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Translates as wgpu does, with bounds checks and bounded loops.
fn spirv(wgsl: &str) -> Result<Vec<u32>> {
    let module = naga::front::wgsl::parse_str(wgsl)?;
    let mut validator = naga::valid::Validator::new(
        naga::valid::ValidationFlags::all(),
        naga::valid::Capabilities::SUBGROUP,
    );
    let restrict = BoundsCheckPolicy::Restrict;
    let options = naga::back::spv::Options {
        lang_version: (1, 3),
        bounds_check_policies: BoundsCheckPolicies {
            index: restrict,
            buffer: restrict,
            ..Default::default()
        },
        zero_initialize_workgroup_memory: naga::back::spv::ZeroInitializeWorkgroupMemoryMode::None,
        force_loop_bounding: true,
        ..Default::default()
    };
    Ok(naga::back::spv::write_vec(&module, &validator.validate(&module)?, &options, None)?)
}

/// Vulkan objects, which live until the process ends.
struct Compiler {
    device: ash::Device,
    executables: ash::khr::pipeline_executable_properties::Device,
    layout: vk::PipelineLayout,
    _loader: ash::Entry,
}

impl Compiler {
    fn open() -> Result<Self> {
        // SAFETY: each call gets complete descriptions, and handles that are never destroyed.
        unsafe {
            let loader = ash::Entry::load()?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
            let instance = loader.create_instance(
                &vk::InstanceCreateInfo::default().application_info(&application),
                None,
            )?;
            let chip =
                *instance.enumerate_physical_devices()?.first().ok_or("RADV offers no device")?;

            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let extensions = [ash::khr::pipeline_executable_properties::NAME.as_ptr()];
            let mut features = vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default()
                .pipeline_executable_info(true);
            let description = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&extensions)
                .push_next(&mut features);
            let device = instance.create_device(chip, &description, None)?;

            let bindings: [_; 9] = std::array::from_fn(|binding| {
                let kind = if binding == 0 {
                    vk::DescriptorType::UNIFORM_BUFFER
                } else {
                    vk::DescriptorType::STORAGE_BUFFER
                };
                vk::DescriptorSetLayoutBinding::default()
                    .binding(binding as u32)
                    .descriptor_type(kind)
                    .descriptor_count(1)
                    .stage_flags(vk::ShaderStageFlags::COMPUTE)
            });
            let sets = [device.create_descriptor_set_layout(
                &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings),
                None,
            )?];
            let layout = device.create_pipeline_layout(
                &vk::PipelineLayoutCreateInfo::default().set_layouts(&sets),
                None,
            )?;
            let executables =
                ash::khr::pipeline_executable_properties::Device::new(&instance, &device);
            Ok(Self { device, executables, layout, _loader: loader })
        }
    }

    fn statistics(&self, spirv: &[u32], entry_point: &str) -> Result<HashMap<String, u64>> {
        let entry_point = std::ffi::CString::new(entry_point)?;
        // SAFETY: as in `open`. naga has validated the module, and RADV's statistics are all u64.
        unsafe {
            let module = self
                .device
                .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(spirv), None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(module)
                .name(&entry_point);
            let description = vk::ComputePipelineCreateInfo::default()
                .flags(vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR)
                .stage(stage)
                .layout(self.layout);
            let pipelines = self.device.create_compute_pipelines(
                vk::PipelineCache::null(),
                &[description],
                None,
            );
            let executable = vk::PipelineExecutableInfoKHR::default()
                .pipeline(pipelines.map_err(|(_, error)| error)?[0]);
            let statistics = self.executables.get_pipeline_executable_statistics(&executable)?;
            statistics
                .iter()
                .map(|statistic| {
                    Ok((statistic.name_as_c_str()?.to_str()?.into(), statistic.value.u64))
                })
                .collect()
        }
    }
}
