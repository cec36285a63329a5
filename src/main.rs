//! The `regretta` command sets up the allocator and the environment, and then calls `cli`.

use std::env;
use std::process::ExitCode;

/// Batches are made on one thread and dropped on another. glibc's allocator then returns their
/// pages to the system and takes them back, which cost a third of a run of tiny learners.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // Without a desktop, Mesa's device-select layer prints a spurious "error".
    if env::var_os("XDG_RUNTIME_DIR").is_none() && env::var_os("MESA_VK_DEVICE_SELECT").is_none() {
        #[expect(unsafe_code, reason = "no other thread exists yet to read the environment")]
        unsafe {
            env::set_var("NODEVICE_SELECT", "1");
        }
    }
    regretta::cli::main()
}
