"""How the fitters' options centre, scale and penalise each column."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from linreg.arrays import Floats, Integers
from linreg.linalg.moments import Moments
from linreg.solve.enet.problem import Problem
from linreg.solve.enet.ridge import MAX_CONDITION
from linreg.solve.lstsq.solve import Known, solve_moments

# From whether to centre and which columns to leave out, a problem whose scales are all 1.
Standardise = Callable[[bool, Integers], Problem]
NO_COLUMNS = np.arange(0)


@dataclass(frozen=True, eq=False)
class Scaling:
    intercept: bool
    standardize: bool
    penalty_factors: Floats | None = None

    @property
    def needs_means(self) -> bool:
        """Standard deviations need them even where there is no intercept."""
        return self.intercept or self.standardize

    def problem(self, standardise: Standardise, aliased: Integers = NO_COLUMNS) -> Problem:
        """The problem under these options, without the free columns ``aliased``."""
        problem = replace(self._scaled(standardise, aliased), aliased=aliased)
        if self.penalty_factors is None:
            return problem
        return replace(problem, penalty_factors=self.penalty_factors[problem.used])

    def aliased(self, problem: Problem, of_free: Moments) -> Integers | None:
        """The free columns that least squares leaves out, or None if it takes more precision."""
        centred = self.intercept or problem.constant_column is not None
        solution = solve_moments(of_free, centred, Known())
        return None if solution is None else problem.free_columns[solution.aliased[centred:]]

    def _scaled(self, standardise: Standardise, left_out: Integers) -> Problem:
        problem = standardise(self.needs_means, left_out)
        if not self.standardize:
            return replace(problem, scales=1 / problem.deviations[:-1])
        if self.intercept:
            return problem
        # A constant column has no deviation and so no penalty: it is an intercept by another name.
        constants = problem.means[:-1]
        constants[problem.used] = constants[left_out] = 0.0
        if constants.any():
            return replace(problem, constant_column=int(np.flatnonzero(constants)[0]))
        uncentred = standardise(False, left_out)
        return replace(uncentred, scales=problem.norms[:-1] / uncentred.norms[:-1])


def may_be_aliased(problem: Problem) -> bool:
    """Whether floats alone cannot show that the free columns are independent."""
    return not problem.free_norm < MAX_CONDITION
