"""Jobs so small that overhead is everything."""

from __future__ import annotations

import subprocess
import sys
from functools import partial
from typing import Any

import autograd
import autograd.numpy as anp
import numpy as np
import statsmodels.api as sm
import torch

import linreg
from benchmarks import data, peers
from benchmarks.harness import case, race
from benchmarks.results import Result, Target
from linreg import autodiff, spec

row = partial(case, "Small jobs")


@row("mtcars with p-values, by arrays")
def cars() -> Result:
    X, y = data.cars()
    A = peers.with_ones(X)
    rivals = {"statsmodels": lambda: [sm.OLS(y, A).fit().pvalues]}
    return race(lambda: [linreg.ols(X, y).p_values], rivals, Target(1, "statsmodels"))


@row("spec.train_step on mtcars")
def train_step() -> Result:
    """Every PyTorch call moves its model, so the answer compared is the first step's."""
    X, y = data.cars()
    rate, model = 1e-5, spec.Model(np.zeros(2), 0.0)
    inputs, targets = torch.tensor(X), torch.tensor(y[:, None])
    layer = torch.nn.Linear(2, 1, dtype=torch.float64)
    for parameter in layer.parameters():
        torch.nn.init.zeros_(parameter)
    optimiser = torch.optim.SGD(layer.parameters(), lr=rate)

    def ours() -> list[Any]:
        loss, stepped = spec.train_step(model, X, y, rate)
        return [loss, stepped.weights, stepped.bias]

    def step() -> torch.Tensor:
        optimiser.zero_grad()
        loss = torch.nn.functional.mse_loss(layer(inputs), targets)
        loss.backward()
        optimiser.step()
        return loss

    first = [value.detach().numpy().copy() for value in (step(), layer.weight, layer.bias)]
    return race(ours, {"PyTorch": lambda: (step(), first)[1]}, Target(5))


@row("The autodiff example")
def worked_example() -> Result:
    def f(library: Any, a: Any, b: Any) -> Any:
        return library.log(a) + a * b - library.sin(b)

    def pytorch() -> tuple[torch.Tensor, ...]:
        point = [torch.tensor(v, dtype=torch.float64, requires_grad=True) for v in (2.0, 5.0)]
        return torch.autograd.grad(f(torch, *point), point)

    ours = partial(autodiff.grad(partial(f, autodiff)), 2.0, 5.0)
    theirs = partial(autograd.grad(partial(f, anp), argnum=(0, 1)), 2.0, 5.0)
    return race(ours, {"autograd": theirs, "PyTorch": pytorch}, Target(2, "autograd"), Target(1))


@row("Start Python, import, fit arrays")
def start_up() -> Result:
    def fresh(module: str, slope: str) -> list[float]:
        code = f"import numpy as np, {module}; x = np.arange(32.0); y = np.sin(x); print({slope})"
        return [float(subprocess.check_output([sys.executable, "-c", code]))]

    rivals = {
        "statsmodels": partial(
            fresh, "statsmodels.api as sm", "sm.OLS(y, sm.add_constant(x)).fit().params[1]"
        ),
        "scikit-learn": partial(
            fresh, "sklearn.linear_model as lm", "lm.LinearRegression().fit(x[:, None], y).coef_[0]"
        ),
    }
    ours = partial(fresh, "linreg", "linreg.ols(x, y).coef['x1']")
    return race(ours, rivals, Target(2, "statsmodels"), Target(1))
