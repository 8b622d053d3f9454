"""Threads change neither the answer nor the process's BLAS settings."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import linreg
from linreg.threads import in_threads


def blas_threads():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


def tall(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(60_000, 20))
    return X, X @ rng.normal(size=20) + rng.normal(size=len(X))


def test_a_limit_of_one_thread_is_respected():
    with threadpool_limits(1):
        workers = set(in_threads(lambda _: threading.get_ident(), range(50)))
    assert len(workers) == 1


def test_the_answer_does_not_depend_on_the_thread_count():
    X, y = tall(0)
    with threadpool_limits(1):
        serial = linreg.ols(X, y).coef
    assert linreg.ols(X, y).coef.equals(serial)


def test_simultaneous_fits_agree_and_restore_the_settings():
    problems = [tall(seed) for seed in range(4)] * 3
    expected = [linreg.ols(*problem).coef for problem in problems]
    before = blas_threads()
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda problem: linreg.ols(*problem).coef, problems))
    assert blas_threads() == before
    assert all(a.equals(b) for a, b in zip(found, expected, strict=True))


def test_a_failing_task_restores_the_settings():
    before = blas_threads()
    with pytest.raises(ZeroDivisionError):
        list(in_threads(lambda task: 1 / task, [1, 0, 2]))
    assert blas_threads() == before
