"""Three small tables that ship with the package, exported from R 4.2's ``datasets`` package.

Each call reads a fresh frame, so changing one never affects another.
"""

from __future__ import annotations

from importlib import resources
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["airquality", "anscombe", "mtcars"]


def mtcars() -> pd.DataFrame:
    """Fuel use and design of 32 cars of 1973-74, indexed by car.

    Returns
    -------
    pandas.DataFrame
        ``mpg`` (miles per US gallon), ``cyl`` (cylinders), ``disp`` (displacement, cu. in.),
        ``hp`` (gross horsepower), ``drat`` (rear axle ratio), ``wt`` (weight, 1,000 lb),
        ``qsec`` (quarter-mile time, s), ``vs`` (0 V-shaped engine, 1 straight), ``am``
        (0 automatic, 1 manual), ``gear`` (forward gears) and ``carb`` (carburettors).

    Notes
    -----
    From Motor Trend magazine, 1974; Henderson and Velleman (1981), Biometrics 37, 391-411.

    Examples
    --------
    >>> float(mtcars().loc["Valiant", "mpg"])
    18.1
    """
    return _read("mtcars", index_col=0).rename_axis("car")


def anscombe() -> pd.DataFrame:
    """Anscombe's quartet: four sets of 11 points with nearly the same fitted line.

    Returns
    -------
    pandas.DataFrame
        The predictors ``x1`` to ``x4`` and their outcomes ``y1`` to ``y4``.

    Notes
    -----
    From Anscombe (1973), The American Statistician 27, 17-21.

    Examples
    --------
    >>> anscombe().shape
    (11, 8)
    """
    return _read("anscombe")


def airquality() -> pd.DataFrame:
    """Daily air quality in New York from May to September 1973, with missing values.

    Returns
    -------
    pandas.DataFrame
        ``Ozone`` (parts per billion), ``Solar.R`` (solar radiation, langleys), ``Wind`` (mph),
        ``Temp`` (daily maximum, °F), ``Month`` and ``Day``.

    Notes
    -----
    From the New York State Department of Conservation and the US National Weather Service.

    Examples
    --------
    >>> int(airquality()["Ozone"].isna().sum())
    37
    """
    return _read("airquality")


def _read(name: str, index_col: int | None = None) -> pd.DataFrame:
    import pandas as pd

    with (resources.files(__name__) / f"{name}.csv").open("rb") as file:
        return pd.read_csv(file, index_col=index_col)
