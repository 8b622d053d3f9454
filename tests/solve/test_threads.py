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


def in_another_thread(work):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


def test_the_settings_return_when_the_first_fit_to_start_is_not_the_last_to_end():
    before = blas_threads()
    with ThreadPoolExecutor(1) as other:
        first, second = (in_threads(abs, [1, 2]) for _ in range(2))
        next(first), other.submit(next, second).result()
        list(first), other.submit(list, second).result()
    assert blas_threads() == before


def test_another_thread_can_set_a_limit_after_a_fit():
    def limited():
        with threadpool_limits(3):
            return blas_threads()

    expected = in_another_thread(limited)
    linreg.ols(*tall(0))
    assert in_another_thread(limited) == expected == [3] * len(expected)


@pytest.mark.parametrize("shape", [(60_000, 20), (9_000, 130), (5_000, 900)])
@pytest.mark.parametrize("order", "CF")
def test_a_fit_under_another_threads_limit_still_knows_its_rows(shape, order):
    X = np.asarray(np.random.default_rng(0).normal(size=shape), order=order)
    with threadpool_limits(2):
        fit = in_another_thread(lambda: linreg.ols(X[:, 1:], X[:, 0]))
    assert len(fit.residuals) == len(X)
