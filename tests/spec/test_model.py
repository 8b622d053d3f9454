import copy
import pickle
from fractions import Fraction

import numpy as np
import pytest

from linreg.spec import Model


@pytest.mark.parametrize("dtype", [float, int, object])
def test_a_model_keeps_its_own_weights(dtype):
    weights = np.array([1, 2], dtype)
    model = Model(weights, weights[:1].reshape(()))
    weights[0] = 99
    assert model == Model([1, 2], 1)


@pytest.mark.parametrize("weight", [0.5, Fraction(1, 2)])
@pytest.mark.parametrize(
    "clone", [lambda m: m, copy.copy, copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))]
)
def test_a_model_and_its_copies_cannot_be_changed(weight, clone):
    model = clone(Model([weight], 3))
    with pytest.raises(AttributeError):
        model.bias = 0
    with pytest.raises(ValueError, match="read-only"):
        model.weights[0] = 0
    with pytest.raises(ValueError, match="WRITEABLE"):
        model.weights.setflags(write=True)
    assert model == Model([weight], 3)


def test_models_compare_and_hash_by_value():
    assert len({Model([1, 2], 3), Model([1.0, 2.0], 3.0), Model([1, 2], 4), Model([1], 2)}) == 3
