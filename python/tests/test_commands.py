"""`track`, `falsify`, `verify` and `rules`, each beside the command of the same name."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import regretta

ATTACK = """
task = "regression"
data = { source = "cycle", x = [-1, 1], y = 1 }

[[learner]]
algorithm = "adam"
loss = "linear"
set = "box"
rate = 1
decay = 0.5
beta1 = 0
beta2 = 0.5
"""


@pytest.fixture
def prices(returns, tmp_path):
    prices = 100 * (1 + returns.rename(columns={"=A": "A", "1": "B", "name": "C"})).cumprod()
    prices.rename_axis("date").to_csv(tmp_path / "prices.csv")
    return prices


@pytest.mark.filterwarnings("ignore:no setting is within the limit")
def test_track_gives_the_commands_tables(prices, tmp_path, command, assert_is_file):
    (tmp_path / "held.csv").write_text("asset,weight\nA,1\n")
    command("track prices.csv --index index --max-holdings 2 --current held.csv --out out")
    frame = pl.from_pandas(prices.reset_index(names="date"))
    for data in (tmp_path / "prices.csv", prices, frame):
        found = regretta.track(data, "index", max_holdings=2, current=tmp_path / "held.csv")
        assert set(found) == {path.stem for path in (tmp_path / "out").glob("*.csv")}
        for name, table in found.items():
            assert_is_file(table, tmp_path / "out" / f"{name}.csv")


def test_track_reads_each_kind_of_value_and_leaves_its_spec(prices, tmp_path):
    returns = prices.pct_change().iloc[1:]
    expected = regretta.track(tmp_path / "prices.csv", "index", out=tmp_path / "out")["results"]
    again = regretta.run(tmp_path / "out" / "spec.toml")["results"]
    np.testing.assert_array_equal(again["rmse"], expected["rmse"])
    kinds = {"returns": returns, "percent": 100 * returns, "relatives": 1 + returns}
    for values, data in kinds.items():
        found = regretta.track(data, "index", values=values)["results"]
        assert found["rmse"] == pytest.approx(expected["rmse"])


def test_track_refuses_wrong_input(prices):
    for data, options, cause in [
        (prices - 100, {}, "price that is not positive"),
        (prices, {"values": "logs"}, "values must be"),
        (prices, {"folds": -1}, "folds"),
        (prices, {"max_tracking_error": 2}, "a share below 1"),
        (prices, {"reading": {"missing": "hold"}}, "for files"),
        (prices[:3], {}, "too few"),
    ]:
        with pytest.raises(ValueError, match=cause):
            regretta.track(data, "index", **options)


def test_falsify_finds_what_the_command_does(tmp_path, command, assert_is_file):
    (tmp_path / "attack.toml").write_text(ATTACK)
    printed = command("falsify attack.toml --cycles 200 --rounds 10000 --out out").stdout
    found = regretta.falsify(tmp_path / "attack.toml", cycles=200, rounds=10_000)
    assert found.worst["confirmed"].tolist() == [True]
    assert_is_file(found.worst, tmp_path / "out" / "worst.csv")
    assert str(found) in printed

    replayed = regretta.run(found.replays[0], engine="reference")["results"]
    assert replayed["regret"] == pytest.approx(found.worst["regret"])
    with pytest.raises(ValueError, match="rounds must be from 10000"):
        regretta.falsify(tmp_path / "attack.toml", rounds=5)
    with pytest.raises(ValueError, match="exists"):
        regretta.falsify(tmp_path / "attack.toml", out=tmp_path / "out")


def test_verify_says_what_the_command_does(tmp_path, command):
    spec = tmp_path / "sweep.toml"
    spec.write_text("data = { assets = 3, rounds = 20 }\nlearner = [{ algorithm = 'pa' }]")
    verification = regretta.verify(spec, engine="cpu")
    assert f"{verification}\n" == command("verify sweep.toml --engine cpu").stdout
    checks = verification.checks
    assert verification and verification.learners == 1
    assert checks["comparisons"].sum() > 0 and (checks["error"] <= checks["tolerance"]).all()
    with pytest.raises(ValueError, match="what verify checks against"):
        regretta.verify(spec, engine="reference")


def test_a_shipped_rule_prints_as_in_the_command_and_runs_as_ones_own(command):
    catalogue = regretta.rules()
    assert catalogue["nlms"].text == command("rules nlms").stdout
    assert catalogue["nlms"]["about"] in str(catalogue)
    halved = catalogue["nlms"] | {"parameters": {"rate": 0.05, "decay": 0, "delta": 1e-3}}
    spec = {
        "task": "regression",
        "data": {"source": "linear", "rounds": 50},
        "rule": {"mine": halved},
        "learner": [{"algorithm": "mine"}, {"algorithm": "nlms", "rate": [0.05, 0.1]}],
    }
    mine, same, other = regretta.run(spec)["results"]["rmse"]
    assert mine == same != other


def test_a_mismatch_is_false_and_the_command_exits_with_1(command):
    spec = Path(__file__).parents[2] / "tests" / "cases" / "float32" / "large-target.toml"
    verification = regretta.verify(spec, engine="cpu")
    assert not verification and "MISMATCH" in str(verification)
    command(f"verify {spec} --engine cpu", exit_code=1)
