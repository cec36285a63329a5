"""Frames of pandas, Polars and Arrow as data."""

import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import regretta

SPEC = {"backtest": {}, "learner": [{"algorithm": "pa", "epsilon": 0}], "select": {}}
DAYS = [datetime.date(2024, 1, day) for day in (1, 2, 3)]
LIBRARIES = [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch]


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


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("date", [datetime.datetime.date, str, lambda it: it])
def test_a_column_of_dates_does_the_work_of_an_index(returns, library, date):
    columns = returns.to_dict("list") | {"day": list(map(date, returns.index.to_pydatetime()))}
    found, expected = (regretta.run(SPEC, it, "index") for it in (library(columns), returns))
    for name in ("results", "weights"):
        pd.testing.assert_frame_equal(
            pd.DataFrame(found[name]), pd.DataFrame(expected[name]), check_exact=True
        )
    assert found["weights"]["as_of"][0] == "2019-12-31"


def test_periods_and_time_zones_keep_their_own_dates(returns):
    for frame in (
        returns.to_period("M"),
        returns.tz_localize("Asia/Tokyo"),
        pl.from_pandas(returns.tz_localize("Asia/Tokyo").reset_index(names="day")),
    ):
        assert regretta.run(SPEC, frame, "index")["weights"]["as_of"][0] == "2019-12-31"


@pytest.mark.parametrize("library", LIBRARIES)
def test_integers_flags_and_decimals_are_numbers(library):
    halves = [decimal.Decimal(it) for it in ("0.5", "1.5", "2.5")]
    frame = library({"a": [1, 2, 4], "b": [True, False, True], "c": halves, "y": [1.0, 0, 3]})
    rows = [[1, 1, 0.5], [2, 0, 1.5], [4, 1, 2.5]]
    spec = {"task": "regression", "learner": [{"algorithm": "pa"}]}
    expected = regretta.run(spec, rows, [1, 0, 3]).weights()
    np.testing.assert_array_equal(regretta.run(spec, frame, "y").weights(), expected)
    with pytest.warns(UserWarning, match='"y" is the same as the target'):
        regretta.run(spec, frame, frame["y"])


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"b": [1, None, 3]}, "column 'b' has a null or NaN in row 1"),
        ({"b": [True, None, False]}, "column 'b' has a null or NaN in row 1"),
        ({"y": [0.1, 0.2, float("nan")]}, "column 'y' has a null or NaN in row 2"),
        ({"b": ["x", "y", "z"]}, "column 'b' must hold numbers"),
        ({"b": [datetime.timedelta(1)] * 3}, "column 'b' must hold real numbers"),
        ({"b": [DAYS[0], None, DAYS[2]]}, "column 'b' lacks the date of row 1"),
        ({"b": DAYS[::-1]}, "oldest first"),
        ({"b": DAYS, "c": DAYS[::-1]}, "has dates already, so drop the column 'c'"),
        ({"a": DAYS}, "no column of features"),
    ],
)
def test_a_faulty_column_is_named(library, columns, cause):
    frame = library({"a": [0.1, 0.2, 0.3], "y": [0.1, 0.2, 0.3]} | columns)
    with pytest.raises(ValueError, match=cause):
        regretta.run(SPEC, frame, "y")


def test_the_missing_values_of_nullable_pandas_types_are_found():
    frame = pd.DataFrame({"a": pd.array([1, None], "Int64"), "y": [0.1, 0.2]})
    with pytest.raises(ValueError, match="column 'a' has a null or NaN in row 1"):
        regretta.run(SPEC, frame, "y")


def test_names_are_read_as_texts_and_must_differ(returns):
    numbered = pd.DataFrame(returns.to_numpy())
    assert regretta.run(SPEC, numbered, np.int64(3)).feature_names == ["0", "1", "2"]
    for frame in (
        returns.set_axis(["a", "a", "b", "y"], axis=1),
        returns.set_axis([1, "1", "b", "y"], axis=1),
        pa.table([[0.1], [0.2], [0.3]], names=["a", "a", "y"]),
    ):
        with pytest.raises(ValueError, match="several columns are named"):
            regretta.run(SPEC, frame, "y")


def test_a_lazy_frame_is_refused():
    with pytest.raises(ValueError, match="collect"):
        regretta.run(SPEC, pl.LazyFrame({"a": [0.1], "y": [0.1]}), "y")
