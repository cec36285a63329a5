//! Numbers NVIDIA's cards as CUDA does, so that `Machine` can apply `CUDA_VISIBLE_DEVICES`, which
//! Vulkan ignores.

use itertools::Itertools;
use wgpu::AdapterInfo;

use super::nvidia::NvidiaCard;

const NVIDIA_PCI_VENDOR: u32 = 0x10de;

/// NVIDIA's cards, and which card each adapter is.
pub struct CudaNumbering {
    /// The cards in the order of CUDA's index, which as in `nvidia-smi` follows the PCI address.
    pub cards: Vec<NvidiaCard>,
    /// The index of each adapter's card, or `None` for another maker's adapter.
    pub indices: Vec<Option<usize>>,
    /// Whether adapters without a PCI address had to be matched with cards by their order.
    pub is_guess: bool,
}

impl CudaNumbering {
    /// `listed` are the cards that the kernel driver shows. On Windows there are none.
    pub fn new(adapters: &[AdapterInfo], listed: &[NvidiaCard]) -> Self {
        let is_nvidia = |info: &&AdapterInfo| info.vendor == NVIDIA_PCI_VENDOR;
        let card_of = |info: &AdapterInfo| NvidiaCard {
            model: info.name.clone(),
            pci_address: info.device_pci_bus_id.clone(),
            ..NvidiaCard::default()
        };
        let mut cards: Vec<NvidiaCard> = (listed.iter().cloned())
            .chain(adapters.iter().filter(is_nvidia).map(card_of))
            .filter(|card| !card.pci_address.is_empty())
            .unique_by(|card| card.pci_address.clone())
            .sorted_by(|a, b| a.pci_address.cmp(&b.pci_address))
            .collect();
        let locate = |info: &AdapterInfo| {
            cards.iter().position(|card| card.pci_address == info.device_pci_bus_id)
        };
        let mut indices: Vec<Option<usize>> = adapters.iter().map(locate).collect();

        // wgpu drops an address whose bus and device are both 0, as in some virtual machines.
        let is_unplaced = |&at: &usize| is_nvidia(&&adapters[at]) && indices[at].is_none();
        let unplaced: Vec<usize> = (0..adapters.len()).filter(is_unplaced).collect();
        for &at in &unplaced {
            let is_taken = |index: &usize| {
                (adapters.iter().zip(&indices))
                    .any(|(info, own)| info.backend == adapters[at].backend && *own == Some(*index))
            };
            let index = (0..cards.len()).find(|index| !is_taken(index)).unwrap_or(cards.len());
            cards.extend((index == cards.len()).then(|| card_of(&adapters[at])));
            indices[at] = Some(index);
        }
        Self { is_guess: !unplaced.is_empty() && cards.len() > 1, cards, indices }
    }

    /// The indices of the cards that a value of `CUDA_VISIBLE_DEVICES` allows, in its order. As in
    /// CUDA, an entry is an index or the start of one card's UUID, and any other ends the list.
    pub fn visible(&self, list: Option<&str>) -> Vec<usize> {
        let Some(list) = list else { return (0..self.cards.len()).collect() };
        let index = |entry: &str| match entry.strip_prefix("GPU-") {
            Some(digits) => {
                let start = format!("GPU-{}", digits.to_lowercase());
                self.cards.iter().positions(|card| card.uuid.starts_with(&start)).exactly_one().ok()
            }
            None => entry.parse().ok().filter(|&index| index < self.cards.len()),
        };
        list.split(',').map(str::trim).map_while(index).unique().collect()
    }
}

/// Whether a value of `CUDA_VISIBLE_DEVICES` is meant to allow no card, as are an empty one, `-1`,
/// and the `NoDevFiles` of an old Slurm.
pub fn allows_none(list: &str) -> bool {
    let list = list.trim_start();
    !(list.starts_with(|c: char| c.is_ascii_digit())
        || list.starts_with("GPU-")
        || list.starts_with("MIG-"))
}
