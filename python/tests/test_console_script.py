"""The `regretta` command that the package installs."""

import signal
import subprocess
import sysconfig
import time
from pathlib import Path

import regretta

SCRIPT = Path(sysconfig.get_path("scripts")) / "regretta"


def test_the_script_and_the_module_are_the_command(command):
    version = f"regretta {regretta.__version__}\n"
    assert subprocess.check_output([SCRIPT, "--version"], text=True) == version
    assert command("--version").stdout == version


def test_wrong_input_exits_with_2(command):
    assert command("run absent.toml", exit_code=2).stderr.startswith("error: cannot read")
    assert "Usage: regretta run" in command("run --no-such-flag", exit_code=2).stderr


def test_ctrl_c_exits_with_130_and_says_how_to_resume(tmp_path):
    (tmp_path / "endless.toml").write_text("data.rounds = 1e9\nlearner = [{ algorithm = 'apas' }]")
    words = [SCRIPT, "run", "endless.toml", "--out", "out", "--checkpoint-every", "0.05"]
    # A background job's children would start with SIGINT ignored, and so without Python's handler.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(words, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    signal.signal(signal.SIGINT, inherited)
    while process.poll() is None and not list(tmp_path.glob("out/checkpoint/*.snapshot")):
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    _, errors = process.communicate()
    assert process.returncode == 130
    assert f"  {SCRIPT} run endless.toml" in errors and "Traceback" not in errors
