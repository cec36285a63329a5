//! Tests the ways in which drivers and wgpu fail, or silently give wrong numbers.

use crate::data::threefry::KNOWN_ANSWERS;
use crate::engine::gpu::buffers::BufferLoan;
use crate::engine::gpu::device::Device;
use crate::engine::gpu::source::{KernelKind, join};
use crate::engine::gpu::team::Team;
use crate::engine::gpu::{GpuEngine, adapters};
use crate::engine::{Backend, EngineOptions, Observers};
use crate::learner::{Algorithm, Structure};
use crate::testing::{assert_verifies, sweep};
use crate::{Engine, Error, Outcome, Result, Sweep};

fn engine() -> GpuEngine {
    GpuEngine::for_tests(&EngineOptions::default())
}

fn small_sweep() -> Sweep {
    sweep(
        "data = { rounds = 30, seeds = 7 }\nlearner = [{ algorithm = 'apas', lambda = { log = [1e-3, 1], count = 9 } }]",
    )
}

fn run(engine: GpuEngine) -> Result<Vec<Outcome>> {
    small_sweep().run(&Engine::new(engine, None))
}

/// Runs `body` once, on the words of `io`, with the small shared modules at hand. `io[0]` is 0.
fn evaluate(body: &str, words: &[u32]) -> Vec<u32> {
    let device = engine().device;
    let wgsl = [
        include_str!("../../../../shaders/math.wgsl"),
        include_str!("../../../../shaders/threefry.wgsl"),
        include_str!("../../../../shaders/canary.wgsl"),
        "struct RoundChunk { zero: u32 }
         var<private> chunk: RoundChunk;
         @group(0) @binding(0) var<storage, read_write> io: array<u32>;
         @compute @workgroup_size(1) fn main() { chunk.zero = io[0];",
        body,
        "}",
    ];
    let pipeline = device.compile(&wgsl.concat()).unwrap();
    let mut loan = BufferLoan::new(&device);
    let io = loan.upload(words).unwrap();
    let record = |encoder: &mut wgpu::CommandEncoder| {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline.raw);
        pass.set_bind_group(0, &device.bind(&pipeline, &[("io", &io)]), &[]);
        pass.dispatch_workgroups(1, 1, 1);
    };
    device.submit(record).unwrap();
    device.read(&io, words.len()).unwrap()
}

#[test]
fn threefry_matches_random123() {
    let body =
        "let words = threefry(vec4(io[1], io[2], io[3], io[4]), vec4(io[5], io[6], io[7], io[8]));
                for (var at = 0; at < 4; at++) { io[at] = words[at]; }";
    for [key, counter, output] in KNOWN_ANSWERS {
        assert_eq!(evaluate(body, &[&[0][..], &key, &counter].concat())[..4], output);
    }
}

#[test]
fn nan_and_infinity_are_recognised() {
    let words = [0.0, f32::NAN, -f32::NAN, f32::INFINITY, -2e14, -1e13].map(f32::to_bits);
    let body =
        "for (var at = 0; at < 6; at++) { io[at] = u32(is_within(bitcast<f32>(io[at]), 1e14)); }";
    assert_eq!(evaluate(body, &words), [1, 0, 0, 0, 0, 1]);
}

/// On every driver, either the long loop runs to its end or the canary says that it did not.
#[test]
fn the_canary_tells_whether_loops_were_cut_short() {
    for trips in [1000, 100_000] {
        let body = "var state = 1u;
                    for (var trip = 0u; trip < io[1]; trip++) { state = (state ^ trip) * 3u; }
                    io[1] = state;
                    io[0] = u32(loops_still_run());";
        let expected = (0..trips).fold(1_u32, |state, trip| (state ^ trip).wrapping_mul(3));
        let io = evaluate(body, &[0, trips]);
        assert_eq!(io[0] == 1, io[1] == expected, "{trips} trips");
    }
}

#[test]
fn a_fault_that_the_kernel_reports_stops_the_run() {
    let cases = [
        ("witness == 26u", "witness == 2u", "cut a shader's loops short"),
        ("0u, lanes_are_sound(invocation)", "0u, false", "subgroups are not as it reports"),
        (
            "if !place.is_spare",
            "if !place.is_spare && place.learner != 5u",
            "did not play every round",
        ),
    ];
    for (old, new, cause) in cases {
        let error = run(GpuEngine::with_patch(old, new)).unwrap_err();
        assert!(matches!(&error, Error::Device(message) if message.contains(cause)), "{error}");
    }
}

/// On Apple's GPUs, the host assumes wider subgroups than the driver promises.
#[test]
fn a_kernel_that_shuffles_past_its_subgroup_stops_the_run() {
    let Some(sizes) = engine().device.subgroup_sizes() else { return };
    // This many features take a team of two subgroups.
    let features = 64 * sizes.greatest;
    let team = engine().team(features as usize).unwrap();
    let observers = Observers { excess_return: true, ..Observers::default() };
    let program = KernelKind::race(Structure::tracking(Algorithm::Apas), observers);
    let mistaken = join(program, Team { shuffled: Some(team.lanes), ..team });
    let engine = GpuEngine::with_patches(vec![(join(program, team).leak(), mistaken)]);
    let error = sweep(&format!(
        "data = {{ assets = {features}, rounds = 3 }}\nlearner = [{{ algorithm = 'apas' }}]"
    ))
    .run(&Engine::new(engine, None))
    .unwrap_err();
    assert!(error.to_string().contains("subgroups are not as it reports"), "{error}");
}

#[test]
fn a_solve_that_never_settles_is_a_status_and_not_a_number() {
    let outcomes =
        run(GpuEngine::with_patch("return may_close & !recentres;", "return false;")).unwrap();
    assert!(outcomes.iter().all(|outcome| outcome.diverged_in == Some(1)));
}

#[test]
fn the_bracketed_solver_alone_gives_the_same_answers() {
    assert_verifies(&small_sweep(), &GpuEngine::with_patch("passes >= NEWTON_PASSES", "true"));
}

#[test]
fn batches_are_cut_to_the_adapters_limits_without_changing_a_bit() {
    let tight = [
        wgpu::Limits { max_storage_buffer_binding_size: 2500, ..Default::default() },
        wgpu::Limits { max_compute_workgroups_per_dimension: 1, ..Default::default() },
    ];
    let expected = run(engine()).unwrap();
    for limits in tight {
        let engine = GpuEngine::on(
            Device::open(&adapters::choose(None).unwrap().remove(0), limits, true).unwrap(),
            None,
        );
        assert!(
            engine.batch_limit(100, Structure::tracking(Algorithm::Apas), Default::default()) <= 32
        );
        assert_eq!(run(engine).unwrap(), expected);
    }
}

#[test]
fn every_lane_count_matches_the_reference() {
    for lanes in [1, 2, 8, 32] {
        let options = EngineOptions { lanes: Some(lanes), ..EngineOptions::default() };
        assert_verifies(&small_sweep(), &GpuEngine::for_tests(&options));
    }
}

#[test]
fn a_kernel_is_compiled_once() {
    let engine = engine();
    assert_verifies(&small_sweep(), &engine);
    assert_eq!(engine.kernels.lock().unwrap().len(), 3, "to draw the market, race, and gather");
}

#[test]
fn a_batch_reuses_the_buffers_of_the_last_and_sees_nothing_of_its_state() {
    let (engine, sweep) = (engine(), small_sweep());
    let batch = sweep.first_batch();
    let play = || {
        let mut race = engine.start(&batch).unwrap();
        race.advance(0..30, &|_| {}).unwrap();
        race.tallies().unwrap()
    };
    let (first, spares) = (play(), engine.device.spares.count());
    assert_eq!((play(), engine.device.spares.count()), (first, spares));
}

#[test]
fn wgpus_failures_are_errors_and_not_panics() {
    let lost = engine();
    lost.device.raw.destroy();
    assert!(matches!(run(lost), Err(Error::Device(_))));

    let device = engine().device;
    let too_large = device.allocate(wgpu::BufferUsages::COPY_SRC, 1 << 46).unwrap();
    assert!(matches!(device.read::<u32>(&too_large, 1), Err(Error::Device(_))));
    assert!(matches!(engine().device.compile("fn broken("), Err(Error::Device(_))));
}

#[test]
fn an_adapter_is_found_by_number_or_name_or_refused_with_the_list() {
    let name = adapters::choose(Some("0")).unwrap()[0].get_info().name;
    assert_eq!(adapters::choose(Some(&name.to_uppercase())).unwrap()[0].get_info().name, name);
    for wanted in ["abacus", "99"] {
        assert!(
            matches!(adapters::choose(Some(wanted)), Err(Error::Input(message)) if message.contains(&name))
        );
    }
}
