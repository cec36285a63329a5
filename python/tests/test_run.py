import _thread
import signal
import threading

import numpy as np
import pandas as pd
import pytest

import regretta

ENDLESS = {"data": {"rounds": 1e9}, "learner": [{"algorithm": "apas"}]}


@pytest.fixture
def returns():
    rng = np.random.default_rng(0)
    months = pd.date_range("2015-01-31", periods=60, freq="ME")
    frame = pd.DataFrame(rng.normal(0, 0.05, (60, 3)), months, columns=["=A", "1", "name"])
    return frame.assign(index=frame @ [0.6, 0.3, 0.1])


def test_arrays_give_the_figures_worked_by_hand():
    spec = {"task": "regression", "learner": [{"algorithm": "pa", "epsilon": np.array([0, 1])}]}
    results = pd.DataFrame(regretta.run(spec, [[1], [2]], [3, 6])["results"])
    # The residuals are 3 and 0, or with ε = 1, 3 and 2.
    assert results["rmse"].tolist() == [4.5**0.5, 6.5**0.5]
    assert results["setting"].dtype == np.int64
    assert results["algorithm"].tolist() == ["pa", "pa"]
    assert results["lambda"].isna().all()


def test_the_tables_are_the_files(tmp_path):
    spec = tmp_path / "sweep.toml"
    spec.write_text("data.seeds = 3\nlearner = [{ algorithm = 'apas', lambda = [0.01, 0.1] }]")
    tables = regretta.run(spec, out=tmp_path / "out")
    assert list(tables) == ["results", "summary", "importance"]
    for name, table in tables.items():
        stored = pd.read_csv(tmp_path / "out" / f"{name}.csv")
        pd.testing.assert_frame_equal(
            pd.DataFrame(table), stored, check_dtype=False, check_exact=True
        )
    assert (tmp_path / "out" / "report.html").exists()
    with pytest.raises(ValueError, match="exists"):
        regretta.run(spec, out=tmp_path / "out")


def test_a_frame_lends_its_names_and_dates(returns):
    spec = {
        "backtest": {},
        "learner": [{"algorithm": "pa", "epsilon": 0}],
        "select": {"history": True},
    }
    tables = regretta.run(spec, returns, "index")
    weights = pd.DataFrame(tables["weights"]).set_index("asset")
    assert weights["weight"].to_dict() == pytest.approx({"=A": 0.6, "1": 0.3, "name": 0.1}, 0.01)
    assert set(weights["as_of"]) == {"2019-12-31"}
    assert tables["weight-history"]["name"][0] == pytest.approx(1 / 3)

    # Without dates a year has 252 rounds, and not 12.
    plain = regretta.run(spec, np.asfortranarray(returns.iloc[:, :3]), returns["index"].to_numpy())
    errors = [each["results"]["annual_tracking_error"][0] for each in (plain, tables)]
    assert errors[0] / errors[1] == pytest.approx(21**0.5)


def test_wrong_input_raises_ordinary_exceptions(returns):
    spec = {"learner": [{"algorithm": "pa"}]}
    cases = [
        (({"learner": [{"algorithm": "pa", "epsilom": 1}]},), "did you mean `epsilon`"),
        (("absent.toml",), "cannot read absent.toml"),
        ((spec, returns, "SP500"), "no column is named 'SP500'"),
        ((spec, returns.shift(), "index"), "NaN in row 0"),
        ((spec, returns[::-1], "index"), "oldest first"),
        ((spec, returns, returns["index"][::-1]), "different indexes"),
        ((spec, [1, 2], [1, 2]), "two dimensions"),
        ((spec, returns), "together"),
    ]
    for arguments, cause in cases:
        with pytest.raises(ValueError, match=cause):
            regretta.run(*arguments)


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%d", "%m/%d/%Y", "%d-%b-%Y", "%b %d, %Y", "%Y-%m", int, "date"]
)
def test_the_order_of_dates_of_any_type_is_checked(returns, spelling):
    if spelling is int:
        returns.index = returns.index.strftime("%Y%m%d").astype(int)
    else:
        returns.index = (
            returns.index.date if spelling == "date" else returns.index.strftime(spelling)
        )
    spec = {"learner": [{"algorithm": "pa"}], "select": {}}
    assert regretta.run(spec, returns, "index")["weights"]["as_of"][0].startswith("2019-12")
    with pytest.raises(ValueError, match="oldest first"):
        regretta.run(spec, returns[::-1], "index")


def test_parquet_opens_in_pandas_as_it_is_returned(tmp_path):
    spec = {
        "data": {"seeds": 2},
        "learner": [{"name": "=x", "algorithm": ["pa", "apas"]}],
        "output": {"format": "parquet"},
    }
    for name, table in regretta.run(spec, out=tmp_path).items():
        stored = pd.read_parquet(tmp_path / f"{name}.parquet")
        pd.testing.assert_frame_equal(pd.DataFrame(table), stored, check_exact=True)


def test_doubts_are_warnings():
    with pytest.warns(UserWarning, match="never updated"):
        regretta.run({"data": {}, "learner": [{"algorithm": "pa", "epsilon": 1}]})


def test_other_threads_run_and_ctrl_c_leaves_a_checkpoint(tmp_path):
    state = tmp_path / "checkpoint" / "state.json"

    def interrupt():
        # This thread can see the file only if the sweep does not hold the GIL.
        while not state.exists():
            threading.Event().wait(0.01)
        threading.Timer(2, _thread.interrupt_main).start()

    # A background job starts with SIGINT ignored, and then nothing would end this run.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            regretta.run(ENDLESS, out=tmp_path)
    finally:
        signal.signal(signal.SIGINT, inherited)
    assert not (tmp_path / "results.csv").exists()
    assert list(state.parent.glob("*.snapshot"))
