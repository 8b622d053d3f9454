"""A solved least-squares problem, in the units of the data."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from linreg.arrays import Floats
from linreg.caching import cached
from linreg.design.matrix import Matrix
from linreg.errors import InputError
from linreg.linalg.combinations import Combinations
from linreg.linalg.coordinates import Coordinates
from linreg.linalg.moments import Moments
from linreg.solve.lstsq.basis import PERFECT, Basis
from linreg.solve.lstsq.factorisation import ROW_TOLERANCE, Factorisation
from linreg.solve.lstsq.iterate import Iterate


@dataclass(eq=False, kw_only=True)
class Solution(Factorisation):
    """A factorisation, and a response solved on it.

    Attributes
    ----------
    effects
        The response along each column of Q: R's ``effects``.
    moments
        What it was solved from. A loaded solution has none.
    absorbed_norm
        The root of the sum of squares, about the mean, that absorbed effects explain.
    """

    effects: Floats
    moments: Moments | None = None
    absorbed_norm: float = 0.0

    @classmethod
    def of(cls, iterate: Iterate, effects: Floats) -> Solution:
        """From the last iterate, and the effects of ``[1, X]`` in its coordinates."""
        moments, basis, intercept = iterate.moments, iterate.basis, iterate.task.intercept
        own = moments.coordinates
        effects = np.append(effects[0] + own.shift[-1] * basis.lengths[0], effects[1:])
        solution = cls(
            intercept=intercept,
            n_rows=moments.n_rows,
            slices=iterate.slices_for_products,
            basis=basis,
            column_rounding=iterate.data_rounding,
            effects=np.ldexp(effects[1 - intercept :], own.exponents[-1] + own.weight_exponent),
            moments=moments,
        )
        if own.scaled:
            with np.errstate(over="ignore", invalid="ignore"):
                require_finite(solution.coef[~solution.aliased])
        return solution

    @property
    def residual_norm(self) -> float:
        own = self.basis.coordinates
        return math.ldexp(self.basis.lengths[-1], int(own.exponents[-1]) + own.weight_exponent)

    @property
    def explained_norm(self) -> float:
        """The root of the explained sum of squares, about the mean if there is an intercept."""
        return math.hypot(*self.effects[int(self.intercept) :].tolist(), self.absorbed_norm)

    @cached
    def coef(self) -> Floats:
        basis, exponents = self.basis, self.basis.coordinates.exponents
        coef = 0.0 - basis.unshifted[:-1, -1]
        if self.residual_norm == 0:
            negligible = PERFECT * basis.sizes[-1] * basis.sensitivities
            coef[np.abs(coef) <= negligible] = 0.0
        coef = np.ldexp(coef, exponents[-1] - exponents[:-1])[self.terms.start :]
        return np.where(self.aliased, np.nan, coef)

    def predict(self, matrix: Matrix) -> Floats:
        own, combine = self.basis.coordinates, self._predictor
        if combine.slices == 1:
            typical = self.basis.norms[-1] / self.basis.norms[0]
            if (plain := own.unshifted(-self.basis.vectors[0, :-1, -1], typical)) is not None:
                plain[0] += own.shift[-1]
                return matrix.dot(plain)
        predictors = replace(matrix, response=None)
        fitted = predictors.map_rows(lambda rows: combine(predictors, rows)[:, 0] + own.shift[-1])
        return self._in_units_of_y(fitted)

    def residuals(self, matrix: Matrix) -> Floats:
        if self.residual_norm == 0:
            return np.zeros(matrix.n_rows)
        combine = self._residuals_of(slice(-1, None))
        return self._in_units_of_y(matrix.map_rows(lambda rows: combine(matrix, rows)[:, 0]))

    def to_dict(self) -> dict[str, Any]:
        basis, own = self.basis, self.basis.coordinates
        upper = np.triu_indices(len(basis.norms), 1)
        saved = {
            "intercept": self.intercept,
            "n_rows": self.n_rows,
            "slices": self.slices,
            "shift": own.shift.tolist(),
            "exponents": own.exponents.tolist(),
            "weight_exponent": own.weight_exponent,
            "vectors": basis.vectors[:, *upper].tolist(),
            "constants": basis.constants.tolist(),
            "lengths": basis.lengths.tolist(),
            "norms": basis.norms.tolist(),
            "effects": self.effects.tolist(),
            "column_rounding": self.column_rounding.tolist(),
        }
        if self.aliased_in_order is not None:
            saved["aliased_in_order"] = np.flatnonzero(self.aliased_in_order).tolist()
            saved["relations"] = basis.vectors[:, :, basis.lengths == 0].tolist()
        if self.n_absorbed:
            saved |= {"n_absorbed": self.n_absorbed, "absorbed_norm": self.absorbed_norm}
        return saved

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Solution:
        """Raises ``KeyError``, ``TypeError`` or ``ValueError`` if ``saved`` is malformed."""
        width, intercept = len(saved["norms"]), bool(saved["intercept"])

        def array(name: str, *shape: int) -> Floats:
            return np.asarray_chkfinite(saved[name], dtype=float).reshape(shape or width)

        above, lengths = array("vectors", -1, width * (width - 1) // 2), array("lengths")
        vectors, in_order = np.zeros((len(above), width, width)), None
        vectors[0] = np.eye(width)
        vectors[:, *np.triu_indices(width, 1)] = above
        if "aliased_in_order" in saved or "relations" in saved:
            vectors[:, :, lengths == 0] = array("relations", *vectors[:, :, lengths == 0].shape)
            in_order = np.isin(range(width - 2 + intercept), array("aliased_in_order", -1))
            if np.count_nonzero(in_order) != np.count_nonzero(lengths[:-1] == 0):
                raise ValueError("aliased_in_order contradicts the lengths")
        exponents = array("exponents").astype(np.int32)
        own = Coordinates(array("shift"), exponents, int(saved["weight_exponent"]))
        return cls(
            intercept=intercept,
            n_rows=int(saved["n_rows"]),
            slices=int(saved["slices"]),
            basis=Basis(own, vectors, array("constants"), lengths, array("norms")),
            column_rounding=array("column_rounding"),
            aliased_in_order=in_order,
            n_absorbed=int(saved.get("n_absorbed", 0)),
            absorbed_norm=float(saved.get("absorbed_norm", 0.0)),
            effects=array("effects", width - 2 + intercept),
        )

    @cached
    def _predictor(self) -> Combinations:
        basis = self.basis
        vector = -basis.vectors[:, :, -1:]
        vector[:, -1] = 0.0
        # Two digits finer than residuals, as users take differences of predictions.
        allowed = ROW_TOLERANCE / 100 * (basis.norms[-1] or 1.0)
        return Combinations(basis.coordinates, basis.norms, vector, allowed)

    def _in_units_of_y(self, values: Floats) -> Floats:
        exponent = self.basis.coordinates.exponents[-1]
        return np.ldexp(values, exponent, out=values) if exponent else values


def require_finite(*coefficients: Floats) -> None:
    if not all(np.isfinite(values).all() for values in coefficients):
        raise InputError(
            "A coefficient is too large for a float. Rescale the response or the predictors."
        )
