//! Reads what NVIDIA's Linux driver shows of its cards, which CUDA can use even where Vulkan
//! cannot. `Machine` calls it to number the cards and to suggest a remedy for a missing one.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

/// Where the Vulkan loader looks for the manifests of a system's drivers.
const MANIFEST_FOLDERS: [&str; 4] = [
    "etc/vulkan/icd.d",
    "usr/share/vulkan/icd.d",
    "usr/local/etc/vulkan/icd.d",
    "usr/local/share/vulkan/icd.d",
];
/// Docker, Podman and Apptainer each leave one of these in a container.
const CONTAINER_MARKS: [&str; 3] = [".dockerenv", "run/.containerenv", ".singularity.d"];

#[derive(Clone, Debug, Default)]
pub struct NvidiaCard {
    pub model: String,
    /// The address, such as `0000:62:00.0`.
    pub pci_address: String,
    /// The UUID, such as `GPU-9221d5d1-…`; empty if it is not known.
    pub uuid: String,
}

/// An installation of NVIDIA's kernel driver.
pub struct NvidiaDriver {
    /// The cards that this process may open. A sandbox may show the driver and list none.
    pub cards: Vec<NvidiaCard>,
    /// Whether there are cards, and this process may open none of them.
    is_locked: bool,
    has_vulkan_manifest: bool,
    is_in_container: bool,
}

impl NvidiaDriver {
    /// Looks for the driver in the file system under `root`.
    pub fn find(root: &Path) -> Option<Self> {
        let is_card_node = |path: &PathBuf| {
            file_name(path).strip_prefix("nvidia").is_some_and(|rest| rest.parse::<u32>().is_ok())
        };
        let nodes: Vec<PathBuf> = entries(&root.join("dev")).filter(is_card_node).collect();
        let proc = root.join("proc/driver/nvidia");
        if nodes.is_empty() && !proc.exists() {
            return None;
        }
        // A container or a job sees all of the host's cards in /proc, but can open only its own.
        // A host without a display has no nodes at all until a program first uses a card.
        let own: Vec<&PathBuf> = nodes.iter().filter(|node| File::open(node).is_ok()).collect();
        let is_own = |node: &str| nodes.is_empty() || own.iter().any(|own| file_name(own) == node);
        let cards = entries(&proc.join("gpus")).filter_map(|folder| read_card(&folder));
        let mut manifests = MANIFEST_FOLDERS.iter().flat_map(|folder| entries(&root.join(folder)));
        Some(Self {
            cards: cards.filter(|(node, _)| is_own(node)).map(|(_, card)| card).collect(),
            is_locked: !nodes.is_empty() && own.is_empty(),
            has_vulkan_manifest: manifests.any(|path| file_name(&path).contains("nvidia")),
            is_in_container: CONTAINER_MARKS.iter().any(|mark| root.join(mark).exists()),
        })
    }

    /// What would let Vulkan see the cards, as a sentence without its full stop.
    pub fn remedy(&self) -> &'static str {
        match self {
            Self { is_locked: true, .. } => {
                "This process may not open /dev/nvidia*. Under Slurm, ask for a GPU with \
                 --gres=gpu:1; elsewhere, join the group that owns those files"
            }
            Self { has_vulkan_manifest: true, .. } => {
                "NVIDIA's Vulkan driver is installed, but does not offer it. The driver needs \
                 libegl1 and libxext6, a kernel module of its own version, a card that is not in \
                 MIG mode, and in a container NVIDIA_DRIVER_CAPABILITIES=all; \
                 VK_LOADER_DEBUG=error shows what fails"
            }
            Self { is_in_container: true, .. } => {
                "This container lacks NVIDIA's Vulkan driver. Start it with --gpus all and \
                 NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics, on a host that has \
                 libnvidia-gl (Apptainer: pass --nv, and bind the host's nvidia_icd.json)"
            }
            _ => {
                "Install NVIDIA's Vulkan driver, in the version that nvidia-smi shows (Ubuntu: \
                 libnvidia-gl-VERSION; Debian: nvidia-vulkan-icd), or in a container set \
                 NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics"
            }
        }
    }
}

/// A card, and the name of its node in `/dev`, from its folder in `/proc/driver/nvidia/gpus`.
fn read_card(folder: &Path) -> Option<(String, NvidiaCard)> {
    let text = fs::read_to_string(folder.join("information")).ok()?;
    let field = |name: &str| {
        let value = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
        value.unwrap_or_default().trim().to_owned()
    };
    let pci_address = file_name(folder).to_owned();
    let card = NvidiaCard { model: field("Model"), pci_address, uuid: field("GPU UUID") };
    Some((format!("nvidia{}", field("Device Minor")), card))
}

/// The paths in a folder. A folder that cannot be read counts as empty.
fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
