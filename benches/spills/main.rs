//! Checks the kernels' registers and spills under two GPU compilers: `cargo bench --bench spills`.
//! It exits with 1 if a kernel is over its budget; `docs/internals/kernels.md` explains the
//! columns. No GPU is needed, since Mesa's drivers can compile for a chip that is not there.

mod compiler;
mod driver;
mod listing;

use std::env;
use std::error::Error;
use std::process::ExitCode;

use regretta::{Spec, Sweep, probes};

use self::compiler::Compiler;
use self::driver::Driver;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Names the driver in the process that is started for it.
const CHOSEN_DRIVER: &str = "REGRETTA_SPILLS_DRIVER";
const SUBGROUP_SIZE: u32 = 32;

/// A learner with some number of features, and the budget of its race kernel.
struct Case {
    algorithm: &'static str,
    features: u32,
    /// The lanes in a team, or `None` for the default.
    lanes: Option<u32>,
    regret: bool,
    budget: Budget,
}

/// What is asked of a case's race kernel.
#[derive(Clone, Copy)]
enum Budget {
    /// No spills, and at most this many registers.
    Registers(u64),
    NoSpills,
    /// The kernel must spill, which shows that the check can fail.
    MustSpill,
}

/// An NVIDIA multiprocessor holds 16 warps at 128 registers, and 12 at 168.
const CASES: [Case; 12] = [
    Case {
        algorithm: "apas",
        features: 100,
        lanes: None,
        regret: false,
        budget: Budget::Registers(128),
    },
    Case {
        algorithm: "apas",
        features: 500,
        lanes: None,
        regret: false,
        budget: Budget::Registers(128),
    },
    Case {
        algorithm: "apas",
        features: 1024,
        lanes: None,
        regret: false,
        budget: Budget::NoSpills,
    },
    Case {
        algorithm: "apas",
        features: 5000,
        lanes: None,
        regret: false,
        budget: Budget::NoSpills,
    },
    Case {
        algorithm: "apas",
        features: 8192,
        lanes: None,
        regret: false,
        budget: Budget::NoSpills,
    },
    Case {
        algorithm: "apas",
        features: 100,
        lanes: None,
        regret: true,
        budget: Budget::Registers(168),
    },
    Case {
        algorithm: "apas",
        features: 500,
        lanes: None,
        regret: true,
        budget: Budget::Registers(168),
    },
    Case { algorithm: "apas", features: 5000, lanes: None, regret: true, budget: Budget::NoSpills },
    Case {
        algorithm: "apas",
        features: 100,
        lanes: Some(8),
        regret: false,
        budget: Budget::NoSpills,
    },
    Case {
        algorithm: "apas",
        features: 128,
        lanes: Some(1),
        regret: false,
        budget: Budget::MustSpill,
    },
    Case { algorithm: "adam", features: 100, lanes: None, regret: false, budget: Budget::NoSpills },
    Case { algorithm: "adam", features: 500, lanes: None, regret: false, budget: Budget::NoSpills },
];

fn main() -> ExitCode {
    let chosen = env::var(CHOSEN_DRIVER).ok();
    let holds = match Driver::ALL.into_iter().find(|it| Some(it.name()) == chosen.as_deref()) {
        Some(driver) => holds(driver, measure(driver)),
        // Every driver is asked, whatever the one before it found.
        None => Driver::ALL.map(|driver| holds(driver, measure_apart(driver))) == [true; 2],
    };
    if holds { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn holds(driver: Driver, outcome: Result<bool>) -> bool {
    outcome.inspect_err(|error| eprintln!("error: {}: {error}", driver.name())).unwrap_or(false)
}

/// Measures in a new process, since a driver's libraries and settings are fixed at the start.
fn measure_apart(driver: Driver) -> Result<bool> {
    let mut command = driver.command(&env::current_exe()?)?;
    Ok(command.env(CHOSEN_DRIVER, driver.name()).status()?.success())
}

/// Prints a driver's table, and returns whether every kernel is within its budget.
fn measure(driver: Driver) -> Result<bool> {
    let compiler = Compiler::open()?;
    println!("\n{}", compiler.description);
    println!("kernel         N  lanes  regret  registers  spilled bytes  in the loop  × lanes");
    let mut all_hold = true;
    for Case { algorithm, features, lanes, regret, budget } in CASES {
        let spec = format!(
            "data.assets = {features}\nevaluate.regret = {regret}\nlearner = [{{ algorithm = '{algorithm}' }}]"
        );
        let (lanes, [race, rows]) =
            probes::kernels(&Sweep::new(Spec::parse(&spec)?)?, lanes, SUBGROUP_SIZE)?;
        let kernels = [(algorithm, race, budget), ("draw_rows", rows, Budget::NoSpills)];
        // Regret does not change how rows are drawn.
        for (name, wgsl, budget) in kernels.into_iter().take(if regret { 1 } else { 2 }) {
            let executable = compiler.compile(&wgsl)?;
            let (registers, spilled) = driver.registers_and_spills(&executable)?;
            let regret = if regret { "yes" } else { "no" };
            print!("{name:<9}{features:>7}{lanes:>7}{regret:>8}{registers:>11}{spilled:>15}");
            if name == algorithm {
                let in_loop = driver.loop_length(&executable)?;
                print!("{in_loop:>13}{:>9}", in_loop * lanes as usize);
            }
            let (holds, wanted) = match budget {
                Budget::Registers(most) => (
                    spilled == 0 && registers <= most,
                    format!("no spills and at most {most} registers"),
                ),
                Budget::NoSpills => (spilled == 0, "no spills".into()),
                Budget::MustSpill => (spilled > 0, "spills".into()),
            };
            println!(
                "{}",
                if holds { String::new() } else { format!("  FAILED: wanted {wanted}") }
            );
            all_hold &= holds;
        }
    }
    Ok(all_hold)
}
