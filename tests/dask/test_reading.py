"""What a Dask fit reads, how much it holds, and what it shows while it works."""

import gc
import tracemalloc
import weakref

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import linreg
from linreg.design import build_design
from tests.support.partitioned import survey_data

DATA = survey_data().dropna().query("g != 'east'")
PARTS = 6


@pytest.fixture
def source():
    """A frame that records the columns of each read."""
    reads = []

    def read(number, columns=None):
        reads.append(frozenset(columns or DATA.columns))
        return DATA.iloc[number::PARTS][columns or DATA.columns]

    return dd.from_map(read, range(PARTS), meta=DATA[:0]), reads


def test_a_plain_fit_reads_its_columns_once(source):
    frame, reads = source
    linreg.ols("log(y) ~ x * b + I(z^2)", frame).summary()
    assert reads == [set("yxbz")] * PARTS


def test_a_column_that_the_formula_removes_is_not_read(source):
    frame, reads = source
    fit = linreg.ols("y ~ . - g - firm - t - w - fold - b", frame)
    assert reads == [set("yxz")] * PARTS
    np.testing.assert_allclose(fit.coef, linreg.ols("y ~ x + z", DATA).coef, rtol=1e-11)


def test_x_and_y_from_one_frame_share_the_read(source):
    frame, reads = source
    linreg.ols(frame[["x", "z"]], frame.y, weights=frame.t)
    assert reads == [set("xzyt")] * PARTS


def test_levels_and_scales_read_ahead_only_their_own_columns(source):
    frame, reads = source
    build_design("y ~ poly(x, 3) + scale(z) + g + t", frame)
    assert reads == [set("xz")] * PARTS + [{"g"}] * PARTS + [set("yxzgt")]


def test_results_for_each_row_read_nothing_until_computed(source):
    frame, reads = source
    fit = linreg.ols("y ~ x", frame)
    reads.clear()
    fit.influence()
    assert len(reads) == PARTS
    reads.clear()
    results = [fit.fitted, fit.influence(), fit.predict(frame)]
    assert not reads
    results[-1].compute()
    assert reads == [{"x"}] * PARTS


def test_sums_keep_the_order_of_the_partitions():
    x = da.arange(70, chunks=3)
    assert build_design(x, x).total(lambda matrix: matrix.response.tolist()) == list(range(70))


def test_rows_that_change_between_passes_are_noticed(tmp_path):
    DATA.to_parquet(tmp_path / "part.parquet")
    frame = dd.from_map(lambda path: dd.read_parquet(path).compute(), [tmp_path], meta=DATA[:0])
    design = build_design("y ~ x", frame)
    assert design.total(lambda matrix: matrix.n_rows) == len(DATA)
    DATA[:9].to_parquet(tmp_path / "part.parquet")
    with pytest.raises(linreg.InputError, match="have changed"):
        design.total(lambda matrix: matrix.n_rows)


def test_peak_memory_is_flat_in_the_number_of_partitions():
    def peak(count):
        values = da.random.default_rng(0).random((count * 30_000, 21), chunks=(30_000, 21))
        tracemalloc.start()
        # With two threads, the peak depends on whether their blocks happen to overlap.
        with dask.config.set(scheduler="synchronous"), threadpool_limits(1):
            linreg.ols(values[:, 1:], values[:, 0])
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(1)
    assert peak(20) < 1.3 * peak(2)


def test_only_slow_work_shows_progress(source, capsys, monkeypatch):
    linreg.ols("y ~ x", source[0])
    assert not capsys.readouterr().err
    monkeypatch.setattr("linreg.progress.QUIET_SECONDS", -1)
    linreg.ols("y ~ x", source[0])
    assert f"/{PARTS}" in capsys.readouterr().err


def test_changing_the_array_behind_a_dask_array_changes_nothing():
    x = np.arange(9.0)
    fit = linreg.ols(da.from_array(x, 4), da.from_array(x**2, 4))
    before = fit.residuals.compute()
    x[:] = 0
    assert fit.residuals.compute().equals(before)


def test_a_partition_is_freed_without_waiting_for_the_garbage_collector():
    numbers, partitions = DATA.select_dtypes("number").reset_index(drop=True), []

    def read(_):
        partition = numbers.copy()
        partitions.append(weakref.ref(partition))
        return partition

    gc.disable()
    try:
        frame = dd.from_map(read, range(PARTS), meta=numbers[:0], enforce_metadata=False)
        linreg.ols("y ~ .", frame)
        alive = [partition() is not None for partition in partitions]
    finally:
        gc.enable()
    assert len(alive) >= PARTS
    assert not any(alive)
