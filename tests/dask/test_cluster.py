"""Fits on a cluster of the test's own worker processes, on loopback."""

import time
from concurrent.futures import ThreadPoolExecutor

import dask.dataframe as dd
import pandas as pd
import psutil
import pytest
from distributed import Client, Event, LocalCluster, get_worker

import linreg
from tests.support.partitioned import FORMULA, PARTITIONINGS, assert_same_ols, survey_data

pytestmark = pytest.mark.filterwarnings("ignore:(Dropped|Left out):linreg.LinregWarning")

DATA = survey_data()


@pytest.fixture(scope="module")
def client():
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        yield client


def test_fits_run_on_the_workers(client, capsys, monkeypatch):
    def on_a_worker(part):
        get_worker()
        return part

    monkeypatch.setattr("linreg.progress.QUIET_SECONDS", -1)
    lazy = PARTITIONINGS["ragged"](DATA).map_partitions(on_a_worker, meta=DATA[:0])
    for options in [{"weights": "w", "cov": "HC3"}, {"cluster": "firm"}]:
        found, expected = (linreg.ols(FORMULA, data, **options) for data in (lazy, DATA))
        assert_same_ols(found, expected)
    pd.testing.assert_series_equal(found.fitted.compute(), expected.fitted, rtol=1e-11)
    found, expected = (linreg.lasso(FORMULA, data, folds="fold") for data in (lazy, DATA))
    pd.testing.assert_series_equal(found.coef, expected.coef, rtol=1e-11, atol=1e-12)
    assert f"/{lazy.npartitions}" in capsys.readouterr().err


def test_a_workers_refusal_reaches_the_caller(client):
    with pytest.raises(linreg.InputError, match=r"log\(w\) has no finite value"):
        linreg.ols("y ~ log(w)", dd.from_pandas(DATA, npartitions=4))


def test_a_fit_survives_the_loss_of_a_worker(client):
    data, reached, released = DATA, Event("reached"), Event("released")
    victim = next(iter(client.cluster.workers.values()))
    address = victim.worker_address

    def read(number):
        """The victim finishes one partition, then hangs in its second. The other worker waits."""
        worker = get_worker()
        if worker.address != address:
            Event("released").wait(60)
        elif hasattr(worker, "has_read"):
            Event("reached").set()
            time.sleep(60)
        worker.has_read = True
        return data.iloc[25 * number : 25 * (number + 1)]

    lazy = dd.from_map(read, range(12), meta=data[:0])
    with ThreadPoolExecutor(1) as pool:
        fit = pool.submit(linreg.ols, "y ~ x + z + t", lazy, weights="w")
        try:
            assert reached.wait(60)
            assert not fit.done()
            psutil.Process(victim.pid).kill()
        finally:
            released.set()
        assert_same_ols(fit.result(120), linreg.ols("y ~ x + z + t", data, weights="w"))
    assert address not in client.scheduler_info()["workers"]
