from xml.etree import ElementTree

import numpy as np
import pytest

from linreg import spec
from linreg.autodiff import primitive, trace


@pytest.fixture
def example():
    return trace(lambda x1, x2: np.log(x1) + x1 * x2 - np.sin(x2), 2, 5)


def texts(graph):
    return [node.text for node in ElementTree.fromstring(graph).findall(".//{*}text")]


def test_the_worked_example(example):
    assert example.value == pytest.approx(11.652071455, abs=1e-9)
    assert example.gradient == pytest.approx((5.5, 1.716337815), abs=1e-9)
    assert [f"{row.name} = {row.expression}" for row in example.rows] == [
        "v₋₁ = x₁",
        "v₀ = x₂",
        "v₁ = ln v₋₁",
        "v₂ = v₋₁ · v₀",
        "v₃ = sin v₀",
        "v₄ = v₁ + v₂",
        "v₅ = v₄ − v₃",
    ]
    assert [row.adjoint for row in example.rows[2:]] == [1, 1, -1, 1, 1]


@pytest.mark.parametrize(
    ("swept", "adjoints"),
    [
        (0, "… … … … … … 1"),
        (1, "… … … … -1 1 1"),
        (3, "… -0.283662 1 1 -1 1 1"),
        (4, "5 1.71634 1 1 -1 1 1"),
        (5, "5.5 1.71634 1 1 -1 1 1"),
        (None, "5.5 1.71634 1 1 -1 1 1"),
    ],
)
def test_the_graph_shows_a_partial_sweep(example, swept, adjoints):
    assert texts(example.graph(swept))[2::3] == [f"adjoint {text}" for text in adjoints.split()]


def test_a_spec_loss_can_be_traced():
    record = trace(spec.mse_loss, spec.Model([1], 0), [[1], [2]], [2, 4])
    assert [row.expression for row in record.rows[:4]] == ["model.weights", "model.bias", "X", "y"]
    assert record.gradient[0] == spec.Model([-5], -3)
    assert "value array(2×1)" in texts(record.graph())


def test_a_name_stays_text():
    record = trace(primitive(spec.op(spec.Model([2], 0)), name="<b>{x}&"), 1.0)
    assert "v₁ = <b>{x}&(v₀)" in texts(record.graph())
    assert "<b>" not in record._repr_html_()


def test_a_graph_past_its_limits_is_refused(example):
    with pytest.raises(ValueError, match="swept must be from 0 to 5"):
        example.graph(6)
    with pytest.raises(ValueError, match="up to 200 variables"):
        trace(sum, np.ones(150)).graph()
