import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

# Without this, scikit-learn skips one of its checks. SciPy reads it when it is first imported.
os.environ["SCIPY_ARRAY_API"] = "1"


@pytest.fixture
def returns():
    rng = np.random.default_rng(0)
    months = pd.date_range("2015-01-31", periods=60, freq="ME")
    frame = pd.DataFrame(rng.normal(0, 0.05, (60, 3)), months, columns=["=A", "1", "name"])
    return frame.assign(index=frame @ [0.6, 0.3, 0.1])


@pytest.fixture
def command(tmp_path):
    """Runs a line of the command in the test's folder."""

    def run(line, exit_code=0):
        words = [sys.executable, "-m", "regretta", *line.split()]
        process = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
        assert process.returncode == exit_code, process.stderr
        return process

    return run


@pytest.fixture
def assert_is_file():
    """Asserts that a table has exactly the cells of a CSV file."""

    def check(table, path):
        texts = {name: object for name, cells in table.items() if cells.dtype == object}
        stored = pd.read_csv(path, dtype=texts)
        assert list(table) == [name.removeprefix("'") for name in stored]
        for (name, cells), (_, expected) in zip(table.items(), stored.items(), strict=True):
            if cells.dtype == object:
                expected = [None if pd.isna(it) else it.removeprefix("'") for it in expected]
            np.testing.assert_array_equal(cells, expected, err_msg=f"{path.name}: {name}")

    return check
