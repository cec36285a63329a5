//! Wraps an open wgpu device, and turns wgpu's panics and callbacks into errors. The rest of the
//! GPU engine compiles, allocates and submits through it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use bytemuck::Pod;
use wgpu::naga::valid::{Capabilities, ValidationFlags, Validator};
use wgpu::{Buffer, BufferUsages, ComputePipeline, Features, SubmissionIndex, naga};

use super::clock::KernelClock;
use super::spares::SpareBuffers;
use super::team::{SubgroupSizes, Team};
use crate::error::{Error, Result};

/// A compiled kernel, with the name and the number of each binding that it uses.
pub struct Pipeline {
    pub raw: ComputePipeline,
    bindings: Vec<(String, u32)>,
}

pub struct Device {
    pub raw: wgpu::Device,
    queue: wgpu::Queue,
    info: wgpu::AdapterInfo,
    clock: Option<KernelClock>,
    pub spares: SpareBuffers,
    /// The first thing that went wrong. Nothing that the device says after it can be trusted.
    failure: Arc<OnceLock<String>>,
}

impl Device {
    pub fn open(
        adapter: &wgpu::Adapter,
        limits: wgpu::Limits,
        wants_subgroups: bool,
    ) -> Result<Self> {
        let mut wanted = Features::TIMESTAMP_QUERY;
        wanted.set(Features::SUBGROUP, wants_subgroups);
        let info = adapter.get_info();
        let descriptor = wgpu::DeviceDescriptor {
            required_features: wanted & adapter.features(),
            required_limits: limits,
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (raw, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|cause| Error::Device(format!("cannot open {}: {cause}", info.name)))?;

        let failure = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (failure.clone(), failure.clone());
        raw.on_uncaptured_error(Arc::new(move |error| {
            on_error.get_or_init(|| error.to_string());
        }));
        raw.set_device_lost_callback(move |reason, message| {
            on_loss.get_or_init(|| format!("the device was lost ({reason:?}) {message}"));
        });
        let has_clock = raw.features().contains(Features::TIMESTAMP_QUERY);
        let clock = has_clock.then(|| KernelClock::new(queue.get_timestamp_period()));
        Ok(Self { raw, queue, info, clock, spares: SpareBuffers::default(), failure })
    }

    pub fn info(&self) -> &wgpu::AdapterInfo {
        &self.info
    }

    pub fn is_discrete(&self) -> bool {
        self.info.device_type == wgpu::DeviceType::DiscreteGpu
    }

    pub fn clock(&self) -> Option<&KernelClock> {
        self.clock.as_ref()
    }

    pub fn subgroup_sizes(&self) -> Option<SubgroupSizes> {
        self.raw.features().contains(Features::SUBGROUP).then(|| SubgroupSizes::of(&self.info))
    }

    /// How many teams fit in one dispatch, if each takes `bytes_each` bytes of one buffer.
    pub fn most_teams(&self, team: Team, bytes_each: usize) -> usize {
        let limits = self.raw.limits();
        let binding = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        let dispatch = u64::from(limits.max_compute_workgroups_per_dimension)
            * u64::from(team.per_workgroup());
        dispatch.min(binding / bytes_each as u64) as usize
    }

    pub fn compile(&self, wgsl: &str) -> Result<Pipeline> {
        let source = wgpu::ShaderSource::Wgsl(wgsl.into());
        let module =
            self.raw.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let pipeline = self.raw.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &module,
            entry_point: None,
            compilation_options: wgpu::PipelineCompilationOptions {
                // The shaders write workgroup memory before they read it.
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        });
        self.check()?;
        Ok(Pipeline { raw: pipeline, bindings: reflect(wgsl).map_err(|cause| self.error(cause))? })
    }

    /// Makes a buffer for a loan. Running out of memory here is the only failure that leaves the
    /// device usable.
    pub fn allocate(&self, usage: BufferUsages, size: u64) -> Result<Buffer> {
        let scope = self.raw.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let buffer = self.raw.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        });
        match pollster::block_on(scope.pop()) {
            Some(_) => Err(Error::Memory(format!(
                "{} has no memory for {size} more bytes",
                self.info.name
            ))),
            None => Ok(buffer),
        }
    }

    /// Queues a write, which takes effect before the next submission and after all earlier ones.
    pub fn write<T: Pod>(&self, buffer: &Buffer, values: &[T]) {
        self.queue.write_buffer(buffer, 0, bytemuck::cast_slice(values));
    }

    /// Gives each binding of a kernel the buffer of its name. The other `buffers` are left out.
    pub fn bind(&self, pipeline: &Pipeline, buffers: &[(&str, &Buffer)]) -> wgpu::BindGroup {
        let entry = |(name, binding): &(String, u32)| {
            let found = buffers.iter().find(|(own, _)| own == name);
            let (_, buffer) = found.unwrap_or_else(|| panic!("the host has no buffer {name}"));
            wgpu::BindGroupEntry { binding: *binding, resource: buffer.as_entire_binding() }
        };
        self.raw.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.raw.get_bind_group_layout(0),
            entries: &pipeline.bindings.iter().map(entry).collect::<Vec<_>>(),
        })
    }

    pub fn submit(
        &self,
        record: impl FnOnce(&mut wgpu::CommandEncoder),
    ) -> Result<SubmissionIndex> {
        let mut encoder = self.raw.create_command_encoder(&Default::default());
        record(&mut encoder);
        let commands = encoder.finish();
        self.check()?;
        let submission = self.queue.submit([commands]);
        self.check()?;
        submission.ok_or_else(|| self.error("it refused a submission"))
    }

    pub fn wait(&self, submission: SubmissionIndex) -> Result<()> {
        let wait = wgpu::PollType::Wait { submission_index: Some(submission), timeout: None };
        // wgpu panics if the device is lost during the wait.
        let outcome = catch_unwind(AssertUnwindSafe(|| self.raw.poll(wait)));
        self.check()?;
        outcome
            .map_err(|_| self.error("the device was lost"))?
            .map(drop)
            .map_err(|cause| self.error(cause))
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::Device(format!("{} failed: {cause}", self.info.name))
    }

    fn check(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |cause| Err(self.error(cause)))
    }
}

/// The bindings that a kernel's entry point uses, which are those that wgpu puts in its layout.
fn reflect(wgsl: &str) -> Result<Vec<(String, u32)>, Box<dyn std::error::Error>> {
    let module = naga::front::wgsl::parse_str(wgsl)?;
    let info = Validator::new(ValidationFlags::empty(), Capabilities::all()).validate(&module)?;
    let uses = info.get_entry_point(0);
    let used = module.global_variables.iter().filter(|&(handle, _)| !uses[handle].is_empty());
    Ok(used.filter_map(|(_, it)| Some((it.name.clone()?, it.binding.as_ref()?.binding))).collect())
}
