//! Tells `main` how to start each of Mesa's drivers without its GPU, and how to read the driver's
//! statistics, which each names differently.

use std::path::Path;
use std::process::Command;

use crate::compiler::Executable;
use crate::{Result, listing};

/// Where `scripts/install-nvk` unpacks NVK.
const NVK_FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/nvk");

#[derive(Clone, Copy)]
pub enum Driver {
    /// The system's driver for AMD, compiling for RDNA2.
    Radv,
    /// The driver for NVIDIA, compiling for Ampere.
    Nvk,
}

impl Driver {
    pub const ALL: [Self; 2] = [Self::Radv, Self::Nvk];

    pub fn name(self) -> &'static str {
        match self {
            Self::Radv => "RADV",
            Self::Nvk => "NVK",
        }
    }

    /// A command that runs `program` with this as its only Vulkan driver.
    pub fn command(self, program: &Path) -> Result<Command> {
        let (mut command, manifest, remedy) = match self {
            Self::Radv => (
                on_radv(program),
                "/usr/share/vulkan/icd.d/radeon_icd.x86_64.json".into(),
                "scripts/install-packages",
            ),
            Self::Nvk => (
                on_nvk(program),
                format!("{NVK_FOLDER}/usr/share/vulkan/icd.d/nouveau_icd.json"),
                "scripts/install-nvk",
            ),
        };
        if !Path::new(&manifest).exists() {
            return Err(format!("{manifest} is missing; run {remedy}").into());
        }
        command.env("VK_ICD_FILENAMES", manifest).env("MESA_SHADER_CACHE_DISABLE", "true");
        Ok(command)
    }

    /// The registers of one lane, and the bytes that it keeps in memory instead.
    pub fn registers_and_spills(self, executable: &Executable) -> Result<(u64, u64)> {
        let (registers, spills) = match self {
            Self::Radv => ("VGPRs", "Scratch size"),
            Self::Nvk => ("Number of GPRs", "SLM Size"),
        };
        Ok((executable.statistic(registers)?, executable.statistic(spills)?))
    }

    /// The instructions in the kernel's longest loop, which in a race is that over the rounds.
    pub fn loop_length(self, executable: &Executable) -> Result<usize> {
        let (assembly, total) = match self {
            Self::Radv => ("Assembly", "Instructions"),
            Self::Nvk => ("NAK assembly", "Instruction count"),
        };
        listing::longest_loop(executable.listing(assembly)?, executable.statistic(total)?)
    }
}

fn on_radv(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.env("RADV_FORCE_FAMILY", "navi21");
    command
}

/// NVK may be newer than the system's C library, so it runs under its own loader. The preloaded
/// shim stands in for the kernel's driver.
fn on_nvk(program: &Path) -> Command {
    let libraries = format!("{NVK_FOLDER}/usr/lib/x86_64-linux-gnu");
    let mut command = Command::new(format!("{libraries}/ld-linux-x86-64.so.2"));
    command
        .args(["--library-path", &libraries, "--preload", "libnouveau_noop_drm_shim.so"])
        .arg(program)
        .envs([("NOUVEAU_CHIPSET", "172"), ("NVK_I_WANT_A_BROKEN_VULKAN_DRIVER", "1")]);
    command
}
