//! Tests the choice of adapters, on machines made of a folder, a list of adapters and some
//! variables.

use std::fs;

use wgpu::{AdapterInfo, Backend, DeviceType};

use super::machine::SystemGpus;
use crate::error::Error;

/// Each card's PCI address, minor number and UUID, in order of address. The minor numbers, which
/// name the nodes in `/dev`, are in another order.
const CARDS: [(&str, u32, &str); 3] = [
    ("0000:1a:00.0", 2, "GPU-aa11"),
    ("0000:62:00.0", 0, "GPU-aa22"),
    ("0000:b5:00.0", 1, "GPU-cc33"),
];
const NODES: [&str; 3] = ["dev/nvidia0", "dev/nvidia1", "dev/nvidia2"];

fn adapter(name: &str, kind: DeviceType) -> AdapterInfo {
    AdapterInfo { name: name.into(), ..AdapterInfo::new(kind, Backend::Vulkan) }
}

fn software() -> AdapterInfo {
    adapter("llvmpipe", DeviceType::Cpu)
}

fn h100(pci_address: &str) -> AdapterInfo {
    let device_pci_bus_id = pci_address.into();
    AdapterInfo { vendor: 0x10de, device_pci_bus_id, ..adapter("H100", DeviceType::DiscreteGpu) }
}

/// A machine whose kernel driver lists `cards`, and that has these empty `files`.
fn machine(
    adapters: &[AdapterInfo],
    cards: &[(&str, u32, &str)],
    files: &[&str],
    variables: &[(&str, &str)],
) -> SystemGpus {
    let root = tempfile::tempdir().unwrap();
    let write = |path: &str, text: &str| {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };
    for (address, minor, uuid) in cards {
        write(
            &format!("proc/driver/nvidia/gpus/{address}/information"),
            &format!(
                "Model: \t\t NVIDIA H100\nIRQ:   \t\t 10\nGPU UUID: \t {uuid}\n\
                 Bus Location: \t {address}\nDevice Minor: \t {minor}\nGPU Excluded:\t No\n"
            ),
        );
    }
    files.iter().for_each(|file| write(file, ""));
    let variable = |name: &str| variables.iter().find(|set| set.0 == name).map(|set| set.1.into());
    SystemGpus::new(adapters.to_vec(), root.path(), &variable)
}

#[track_caller]
fn assert_says(message: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

#[test]
fn the_most_capable_adapter_comes_first_and_software_is_not_hardware() {
    let all = [software(), adapter("Iris", DeviceType::IntegratedGpu), h100("0000:1a:00.0")];
    let of_first = |count: usize| machine(&all[..count], &[], &[], &[]);
    assert_eq!(of_first(3).usable().unwrap(), [2, 1, 0]);
    assert_eq!(
        [0, 1, 2, 3].map(|count| of_first(count).hardware()),
        [None, None, Some(DeviceType::IntegratedGpu), Some(DeviceType::DiscreteGpu)]
    );
    assert!((0..=3).all(|count| of_first(count).warnings().is_empty()));
    assert_says(&of_first(0).choose(None).unwrap_err().to_string(), &["mesa-vulkan-drivers"]);
}

#[test]
fn several_devices_must_be_of_one_kind() {
    let on_dx12 = AdapterInfo { backend: Backend::Dx12, ..h100("1") };
    let adapters = [h100("1"), adapter("A10", DeviceType::DiscreteGpu), h100("2"), on_dx12];
    let machine = machine(&adapters, &[], &[], &[]);
    for (wanted, expected) in [("", &[0][..]), ("a10", &[1]), ("all", &[0, 2]), ("2, 0", &[2, 0])] {
        assert_eq!(machine.choose(Some(wanted)).unwrap(), expected);
    }
    assert_says(&machine.choose(Some("0,1")).unwrap_err().to_string(), &["one kind"]);
    assert_says(&machine.choose(Some("0,4")).unwrap_err().to_string(), &["no adapter matches"]);
}

#[test]
fn a_card_that_vulkan_cannot_see_gets_its_own_remedy_and_never_mesa() {
    let manifest = "etc/vulkan/icd.d/nvidia_icd.json";
    let cases = [
        (&CARDS[..], &NODES[..], &[][..], &["NVIDIA H100 at 0000:1a:00.0", "libnvidia-gl-"][..]),
        (&CARDS, &[], &[], &["NVIDIA H100", "libnvidia-gl-"]),
        (&[], &["dev/nvidia3"], &[], &["libnvidia-gl-"]),
        (&CARDS, &["dev/nvidia1", ".dockerenv"], &[], &["0000:b5:00.0", "This container lacks"]),
        (&CARDS, &[manifest], &[], &["is installed", "libegl1", "MIG"]),
        (&CARDS, &[manifest], &[("VK_ICD_FILENAMES", "lvp.json")], &["without VK_ICD_FILENAMES"]),
    ];
    for (cards, files, variables, parts) in cases {
        let with_software = machine(&[software()], cards, files, variables);
        assert_eq!(with_software.choose(None).unwrap(), [0]);
        let warning = with_software.warnings().concat();
        let by_name = with_software.choose(Some("H100")).unwrap_err().to_string();
        let error = machine(&[], cards, files, variables).choose(None).unwrap_err().to_string();
        assert!(error.contains("libvulkan1") && !warning.contains("libvulkan1"), "{error}");
        for message in [warning, by_name, error] {
            assert_says(&message, &[parts, &["Vulkan cannot see it"]].concat());
            assert!(!message.to_lowercase().contains("mesa"), "{message}");
        }
    }
}

/// A link to nowhere cannot be opened even by root, like a node that a control group denies.
#[cfg(unix)]
#[test]
fn cards_that_may_not_be_opened_call_for_permission_and_not_for_a_driver() {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir(root.path().join("dev")).unwrap();
    std::os::unix::fs::symlink("nowhere", root.path().join("dev/nvidia0")).unwrap();
    let warnings = SystemGpus::new(vec![software()], root.path(), &|_| None).warnings();
    assert_says(&warnings.concat(), &["may not open", "--gres"]);
}

#[test]
fn cuda_visible_devices_picks_and_orders_nvidias_cards_alone() {
    // Vulkan lists the cards in an order of its own.
    let [first, second, third] = CARDS.map(|(address, ..)| h100(address));
    let adapters = [third, first, second, adapter("Iris", DeviceType::IntegratedGpu)];
    let cases = [
        ("0", &[1, 3][..]),
        ("2,1", &[0, 2, 3]),
        ("0, 2,-1,1", &[1, 0, 3]),
        ("1,3,0", &[2, 3]),
        ("1,1", &[2, 3]),
        ("GPU-cc33,GPU-AA2", &[0, 2, 3]),
        ("GPU-aa", &[3]),
        ("3", &[3]),
        ("MIG-aa11", &[3]),
        ("", &[3]),
        ("-1", &[3]),
        ("NoDevFiles", &[3]),
    ];
    for (list, expected) in cases {
        let machine = machine(&adapters, &CARDS, &NODES, &[("CUDA_VISIBLE_DEVICES", list)]);
        assert_eq!(machine.usable().unwrap(), expected, "{list}");
        assert_eq!(machine.choose(Some("0")).unwrap(), expected[..1], "{list}");
        let warnings = machine.warnings().concat();
        assert_eq!(warnings.contains("CUDA_VISIBLE_DEVICES"), expected == [3], "{list}");
        assert_eq!(machine.cards_are_switched_off(), ["", "-1", "NoDevFiles"].contains(&list));
    }
}

#[test]
fn indices_count_the_cards_that_can_be_opened_whether_or_not_vulkan_sees_them() {
    let only_last = [h100(CARDS[2].0)];
    let with = |nodes, list| machine(&only_last, &CARDS, nodes, &[("CUDA_VISIBLE_DEVICES", list)]);
    // Slurm calls a confined job's card 0, whichever of the node's it is.
    let confined = with(&["dev/nvidia1"], "0");
    assert!(confined.choose(None).unwrap() == [0] && confined.warnings().is_empty());

    assert!(with(&NODES, "2").choose(None).unwrap() == [0]);
    let refusal = with(&NODES, "0").choose(None).unwrap_err().to_string();
    assert_says(&refusal, &["0000:1a:00.0", "Vulkan cannot see it"]);
}

#[test]
fn a_card_under_two_backends_has_one_index() {
    let on_dx12 = |address| AdapterInfo { backend: Backend::Dx12, ..h100(address) };
    for [a, b] in [["0000:01:00.0", "0000:02:00.0"], ["", ""]] {
        let adapters = [h100(a), h100(b), on_dx12(a), on_dx12(b)];
        let machine = machine(&adapters, &[], &[], &[("CUDA_VISIBLE_DEVICES", "1")]);
        assert_eq!(machine.usable().unwrap(), [1, 3]);
        assert_eq!(machine.warnings().concat().contains("no PCI addresses"), a.is_empty());
    }
}

#[test]
fn a_lone_adapter_without_an_address_is_the_lone_card() {
    let cards = [("0001:00:00.0", 0, "GPU-aa11")];
    let machine = machine(&[h100("")], &cards, &NODES[..1], &[("CUDA_VISIBLE_DEVICES", "GPU-aa")]);
    assert!(machine.choose(None).unwrap() == [0] && machine.warnings().is_empty());
}

#[test]
fn a_slurm_job_with_a_gpu_takes_a_software_adapter_only_by_name() {
    for grant in [("SLURM_JOB_GPUS", "0"), ("SLURM_STEP_GPUS", "2,3"), ("SLURM_GPUS_ON_NODE", "1")]
    {
        let job = machine(&[software()], &[], &[], &[grant]);
        for wanted in [None, Some("0"), Some("all"), Some("0,0")] {
            assert!(matches!(job.choose(wanted), Err(Error::Device(why)) if why.contains("Slurm")));
        }
        assert!(job.choose(Some("llvmpipe")).is_ok());
        assert_says(&job.warnings().concat(), &["Slurm"]);

        let with_card = machine(&[software()], &CARDS, &NODES, &[grant]);
        assert_says(&with_card.choose(None).unwrap_err().to_string(), &["Slurm", "libnvidia-gl"]);
        assert_eq!(
            machine(&[software(), h100("1")], &[], &[], &[grant]).choose(None).unwrap(),
            [1]
        );
    }
    let without = [("SLURM_JOB_ID", "7"), ("SLURM_JOB_GPUS", ""), ("SLURM_GPUS_ON_NODE", "0")];
    assert!(machine(&[software()], &[], &[], &without).choose(None).is_ok());
}
