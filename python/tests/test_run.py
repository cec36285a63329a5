import _thread
import pickle
import signal
import sys
import tempfile
import threading
import types

import numpy as np
import pandas as pd
import pytest

import regretta

ENDLESS = {"data": {"rounds": 1e9}, "learner": [{"algorithm": "apas"}]}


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


SPECS_WITH_EVERY_TABLE = [
    {
        "data": {"assets": 4, "rounds": 60},
        "backtest": {},
        "evaluate": {"curve_points": 3},
        "learner": [{"name": "=x", "algorithm": "pas", "lambda": [0.1, 1], "epsilon": [0, 1e-3]}],
        "select": {"folds": 2, "history": True, "current": "held.csv"},
    },
    {
        "data": {"assets": 4, "rounds": 60, "seeds": 8},
        "learner": [{"algorithm": "pa", "epsilon": {"log": [1e-5, 1e-3], "count": 8}}],
        "halving": {"minimise": "rmse", "over": "seeds", "factor": 2, "stages": 2},
        "select": {"confirm": 4},
    },
    {
        "data": {"assets": 4, "rounds": 60, "seeds": 2},
        "evaluate": {"regret": True, "regret_grid": 2},
        "learner": [{"algorithm": "pa"}, {"algorithm": "apas", "lambda": [0.01, 0.1, 1]}],
        "compare": {"baseline": "pa", "value": "rmse"},
        "output": {"keep": 1},
    },
]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("spec", SPECS_WITH_EVERY_TABLE)
def test_a_run_in_memory_has_the_tables_of_one_in_a_folder(
    spec, tmp_path, monkeypatch, assert_is_file
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "held.csv").write_text("asset,weight\nx0,1\n")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "absent"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    in_memory = regretta.run(spec)
    assert [path.name for path in tmp_path.iterdir()] == ["held.csv"]

    written = regretta.run(spec, out="out")
    # A finished run is not run again, so these tables come from the files.
    read = regretta.run(spec, out="out", resume=True)
    assert set(in_memory) == {path.stem for path in (tmp_path / "out").glob("*.csv")}
    for other in (written, read):
        assert (list(other), other.winner) == (list(in_memory), in_memory.winner)
        for name, table in in_memory.items():
            assert [it.dtype for it in table.values()] == [it.dtype for it in other[name].values()]
            assert_is_file(other[name], tmp_path / "out" / f"{name}.csv")
    for name, table in in_memory.items():
        assert_is_file(table, tmp_path / "out" / f"{name}.csv")
    assert read.report() == written.report() == (tmp_path / "out" / "report.html").read_text()


def test_a_parameter_may_be_named_like_a_column_of_another_type():
    rule = {"parameters": {"date": 0.5, "fold": 0.25}, "update": "w -= date * fold * g"}
    spec = {"data": {"assets": 2}, "rule": {"r": rule}, "learner": [{"algorithm": "r"}]}
    front = regretta.run(spec | {"select": {}})["pareto"]
    assert (front["date"].tolist(), front["fold"].tolist()) == ([0.5], [0.25])


def test_a_portfolio_needs_no_target(returns):
    spec = {"task": "portfolio", "learner": [{"algorithm": "equal-weight"}]}
    wealth = regretta.run(spec, returns)["results"]["log_wealth"]
    assert wealth == pytest.approx(np.log1p(returns.mean(axis=1)).sum())


def test_results_pickle_as_their_tables():
    results = regretta.run({"data": {"assets": 2}, "learner": [{"algorithm": "pa"}]})
    copy = pickle.loads(pickle.dumps(results))
    assert copy["results"]["rmse"] == results["results"]["rmse"]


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
        ((spec, None, "index"), "together"),
        ((spec, np.ma.masked_equal([[1], [2]], 2), [1, 2]), "null or NaN in row 1"),
        ((spec, [[1j]], [1]), "real numbers"),
        ((spec, "prices.csv", "index"), "name a file by `path`"),
        (({"learner": [{"algorithm": "pa", "epsilon": np.inf}]},), "must be finite"),
    ]
    for arguments, cause in cases:
        with pytest.raises(ValueError, match=cause):
            regretta.run(*arguments)
    for options, cause in [
        ({"threads": -1}, "threads must be at least 1"),
        ({"engine": "tpu"}, "engine must be"),
        ({"resume": True}, "need out"),
    ]:
        with pytest.raises(ValueError, match=cause):
            regretta.run(spec, returns, "index", **options)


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
    with pytest.warns(UserWarning, match="never updated") as caught:
        regretta.run({"data": {}, "learner": [{"algorithm": "pa", "epsilon": 1}]})
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize(
    ("place", "progress", "is_shown"),
    [("pipe", None, False), ("pipe", True, True), ("terminal", None, True)]
    + [("terminal", False, False), ("notebook", None, True)],
)
def test_progress_shows_where_someone_watches(place, progress, is_shown, capsys, monkeypatch):
    monkeypatch.setattr("regretta._watcher.PATIENCE_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: place == "terminal")
    if place == "notebook":
        monkeypatch.setitem(sys.modules, "ipykernel", types.ModuleType("ipykernel"))
    regretta.run({"data": {"assets": 2}, "learner": [{"algorithm": "pa"}]}, progress=progress)
    assert ("%|" in capsys.readouterr().err) == is_shown


def test_progress_counts_the_steps_of_every_stage(monkeypatch):
    seen = []
    monkeypatch.setattr("regretta._watcher.Watcher.update", lambda _, *it: seen.append(it))
    regretta.run(SPECS_WITH_EVERY_TABLE[1] | {"select": {}})
    # 8 settings on 4 seeds, and then 4 on 8.
    assert seen[-1] == (64 * 60, 64 * 60)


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
