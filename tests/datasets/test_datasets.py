import numpy as np
import pytest

from linreg import datasets


@pytest.mark.parametrize(
    ("name", "shape"), [("mtcars", (32, 11)), ("anscombe", (11, 8)), ("airquality", (153, 6))]
)
def test_each_call_gives_a_fresh_numeric_frame(name, shape):
    load = getattr(datasets, name)
    changed = load()
    changed.iloc[0, 0] = -1
    fresh = load()
    assert fresh.shape == shape
    assert fresh.iloc[0, 0] > 0
    assert all(dtype.kind in "if" for dtype in fresh.dtypes)


def test_mtcars_is_indexed_by_car_and_gives_the_line_of_r():
    cars = datasets.mtcars()
    assert cars.index.name == "car"
    assert cars.index[0] == "Mazda RX4"
    line = np.polyfit(cars["disp"], cars["mpg"], 1)
    np.testing.assert_allclose(line, [-0.0412151199628, 29.5998547562], rtol=1e-10)


def test_the_quartet_shares_one_line():
    quartet = datasets.anscombe()
    for k in "1234":
        line = np.polyfit(quartet[f"x{k}"], quartet[f"y{k}"], 1)
        np.testing.assert_allclose(line, [0.5, 3], atol=0.003)


def test_airquality_keeps_its_missing_values():
    missing = datasets.airquality().isna().sum()
    assert missing[missing > 0].to_dict() == {"Ozone": 37, "Solar.R": 7}
