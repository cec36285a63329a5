//! The `regretta` command.

use std::env;
use std::process::ExitCode;

fn main() -> ExitCode {
    // Without a desktop, Mesa's device-select layer prints an "error" that is none.
    if env::var_os("XDG_RUNTIME_DIR").is_none() && env::var_os("MESA_VK_DEVICE_SELECT").is_none() {
        #[expect(unsafe_code, reason = "no other thread exists yet to read the environment")]
        unsafe {
            env::set_var("NODEVICE_SELECT", "1");
        }
    }
    regretta::cli::main()
}
