"""Gradient descent as a loop over :func:`linreg.spec.train_step`.

Minibatches at the default rate use SVRG: Johnson and Zhang, "Accelerating stochastic gradient
descent using predictive variance reduction" (2013).
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from linreg.arrays import Floats, Integers
from linreg.caching import cached
from linreg.design.matrix import task_slices
from linreg.errors import ConvergenceError
from linreg.progress import Progress
from linreg.solve.lstsq.accuracy import TOLERANCE
from linreg.spec import Model, mse_loss_grad, train_step
from linreg.threads import in_threads

# On whitened columns the limit is 1, and this takes off nine tenths of the error in a step.
WHITENED_RATE = 0.45
# An epoch whose rates add up to this shrinks the error by e⁶, about 400. More only adds noise.
EPOCH_RATE = 3.0
# The noise of minibatches can raise the loss above its start, but not to ten times the residuals.
BLOW_UP = 100.0


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise the mean of ``(columns @ parameters - targets)²``, starting from zero.

    ``whitener`` is the matrix that would whiten the columns, or None if they are already so.
    ``target_std`` is the standard deviation of the targets.
    """

    columns: Floats
    targets: Floats
    whitener: Floats | None = None
    target_std: float = 1.0

    def step(self, parameters: Floats, rate: float) -> tuple[float, Floats]:
        """The loss before a step on all rows, and the parameters after it."""
        runs = task_slices(len(self.targets), self.columns.size)
        shares = np.array([run.stop - run.start for run in runs]) / len(self.targets)

        def step_on(run: slice) -> tuple[float, Floats]:
            return _step(parameters, self.columns[run], self.targets[run], rate)

        # Both are means over the rows. Taken about the first, the shares' rounding adds no drift.
        losses, steps = map(np.array, zip(*in_threads(step_on, runs), strict=True))
        return float(shares @ losses), steps[0] + shares @ (steps - steps[0])

    def gradient(self, parameters: Floats) -> Floats:
        """The gradient over ``target_std``, divided first so that tiny data cannot underflow."""
        return (
            mse_loss_grad(self.columns @ parameters, self.targets) / self.target_std @ self.columns
        )

    def gap(self, gradient: Floats) -> Floats:
        """How far from the optimum that gradient is found. Whitened, the Hessian is 2 I."""
        return (gradient if self.whitener is None else gradient @ self.whitener) / 2

    @cached
    def stable_limit(self) -> float:
        """2 over the largest eigenvalue of the Hessian, which is 2 XᵀX / n."""
        products = self.columns.T @ self.columns / len(self.columns)
        if not np.isfinite(products).all():
            return 0.0
        largest = float(np.linalg.eigvalsh(products).max(initial=0.0))
        return 1 / largest if largest else math.inf

    @cached
    def longest_row(self) -> float:
        """The greatest squared length of a row. No batch is unstable below its reciprocal."""
        return float(np.vecdot(self.columns, self.columns).max())


@dataclass(frozen=True)
class Schedule:
    """``epochs`` is exact unless ``stop_early``. A ``batch_size`` of None takes all the rows."""

    rate: float
    epochs: int
    stop_early: bool
    batch_size: int | None
    seed: int


def whitened_rate(problem: Problem, batch_size: int | None) -> float:
    """A rate at which variance-reduced steps on whitened columns are stable."""
    if batch_size is None:
        return WHITENED_RATE
    share = batch_size / len(problem.targets)
    curvature = 1 + (1 - share) * problem.longest_row / batch_size
    return min(WHITENED_RATE / curvature, EPOCH_RATE * share)


def descend(problem: Problem, schedule: Schedule) -> tuple[Floats, Floats]:
    """The final parameters, and the loss on all rows before each epoch."""
    rate, plain = schedule.rate, problem.whitener is not None
    parameters = np.zeros(problem.columns.shape[1])
    generator = np.random.default_rng(schedule.seed)
    losses: list[float] = []
    bar = Progress("Gradient descent", None if schedule.stop_early else schedule.epochs)
    with bar, np.errstate(over="ignore", invalid="ignore"):
        if plain and rate >= problem.stable_limit:
            raise _divergence(problem, schedule)
        for _ in range(schedule.epochs):
            loss, stepped = problem.step(parameters, rate)
            losses.append(loss)
            full_step = stepped - parameters
            if schedule.batch_size is None:
                parameters = stepped
            else:
                batches = _batches(generator, len(problem.targets), schedule.batch_size)
                parameters = _minibatch_epoch(problem, parameters, batches, rate, full_step)
                _check_stable(problem, schedule, loss, losses[0])
            bar.advance()
            remaining = math.hypot(*problem.gap(full_step / rate)) / problem.target_std
            # That is in standard deviations of y, and held to the promise of least squares.
            if schedule.stop_early and remaining <= TOLERANCE:
                break
        if schedule.batch_size is not None:
            _check_stable(problem, schedule, problem.step(parameters, rate)[0], losses[0])
    return parameters, np.array(losses)


def _step(
    parameters: Floats, columns: Floats, targets: Floats, rate: float
) -> tuple[float, Floats]:
    loss, model = train_step(Model(parameters, 0.0), columns, targets, rate)
    return loss, model.weights


def _batches(generator: np.random.Generator, n_rows: int, size: int) -> list[Integers]:
    order = generator.permutation(n_rows)
    return [order[start : start + size] for start in range(0, n_rows, size)]


def _minibatch_epoch(
    problem: Problem, start: Floats, batches: list[Integers], rate: float, full_step: Floats
) -> Floats:
    columns, targets = problem.columns, problem.targets
    if problem.whitener is not None:
        for rows in batches:
            start = _step(start, columns.take(rows, axis=0), targets.take(rows), rate)[1]
        return start
    # Variance reduction: a batch estimates only how the gradient has changed since the epoch
    # began. That change is its gradient at the distance moved, with targets of zero.
    moved, zeros = np.zeros_like(start), np.zeros(len(batches[0]))
    for rows in batches:
        share = len(rows) / len(zeros)  # The last batch may be short.
        moved = _step(moved, columns.take(rows, axis=0), zeros[: len(rows)], share * rate)[1]
        moved = moved + share * full_step
    return start + moved


def _check_stable(problem: Problem, schedule: Schedule, loss: float, first: float) -> None:
    if not loss <= BLOW_UP * first:
        raise _divergence(problem, schedule)


def _divergence(problem: Problem, schedule: Schedule) -> ConvergenceError:
    batches = ""
    if schedule.batch_size is not None:
        batches = (
            " That is for the full batch, and minibatches need less: any size is stable below "
            f"{1 / problem.longest_row:.4g}."
        )
    return ConvergenceError(
        f"Gradient descent diverges with learning_rate={schedule.rate:g}. On these data the "
        f"stable limit is {problem.stable_limit:.4g}.{batches} Use a smaller rate, or leave "
        "learning_rate out to have the columns rescaled and a rate chosen."
    )
