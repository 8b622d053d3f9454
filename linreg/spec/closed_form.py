"""The least-squares model in closed form."""

from linreg.spec.support.arithmetic import prepend_ones
from linreg.spec.support.checks import checked
from linreg.spec.support.model import Model
from linreg.spec.support.products import dot
from linreg.spec.support.shapes import Matrix, Vector, d, n
from linreg.spec.support.systems import solve


@checked
def normal_equation(X: Matrix[n, d], y: Vector[n]) -> Model:
    """The model that solves AᵀAβ = Aᵀy, where A is X with a first column of ones.

    In floats, `dot` does not round and `solve` refines its answer to the last digit. If the
    columns are too nearly dependent for that, the error points to `linreg.ols`.

    Examples
    --------
    >>> normal_equation([[0], [1], [2]], [1, 3, 4])
    Model(weights=[Fraction(3, 2)], bias=Fraction(7, 6))
    """
    A = prepend_ones(X)
    beta = solve(dot(A.T, A), dot(A.T, y))
    return Model(weights=beta[1:], bias=beta[0])
