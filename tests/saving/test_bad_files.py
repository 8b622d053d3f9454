import json
import pickle
from pathlib import Path

import pytest

import linreg
from tests.support.saved import FITTERS, numbers_of

FOLDER = Path(__file__).parent / "version_1"
GOOD = (FOLDER / "ols.json").read_bytes()


@pytest.fixture
def load(tmp_path):
    def write_and_load(content):
        path = tmp_path / "fit.json"
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return linreg.load(path)

    return write_and_load


@pytest.mark.parametrize("length", [0, 1, 15, 40, 400, -3])
def test_truncated(load, length):
    with pytest.raises(linreg.InputError, match=r"fit\.json' is truncated"):
        load(GOOD[:length])


@pytest.mark.parametrize(
    "content",
    [b"x,y\n1,2\n", pickle.dumps({"coef": 1.5}), b"[" * 100_000, [1, 2], {"format": "onnx"}],
    ids=["csv", "pickle", "deep", "list", "other"],
)
def test_foreign(load, content):
    with pytest.raises(linreg.InputError, match="not a fit saved by linreg"):
        load(content)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 5, "state": None}, "version 5, so a newer linreg wrote it.*Upgrade"),
        ({"version": "1"}, "'version' must be a whole number"),
        ({"kind": "os.system"}, "'kind' must be one of ols"),
        ({"state": {}}, "'state.cov' is missing"),
        ({"notes": [1]}, "'notes' must be a list of text"),
    ],
)
def test_the_cause_is_named(load, change, cause):
    with pytest.raises(linreg.InputError, match=cause):
        load(json.loads(GOOD) | change)


def test_code_in_a_file_is_not_run(load, capsys):
    document = json.loads(GOOD)
    document["recipe"]["variables"][0] = {"call": "print('ran')"}
    with pytest.raises(linreg.InputError, match="'recipe' cannot be read"):
        load(document)
    assert not capsys.readouterr().out


def test_other_programs_may_reformat_a_file(load):
    text = json.dumps(json.loads(GOOD), indent=2, sort_keys=True).replace("\n", "\r\n")
    assert str(load(text.encode("utf-8-sig")).summary()) == str(load(GOOD).summary())


def objects_in(node):
    if isinstance(node, dict):
        yield node
        for child in node.values():
            yield from objects_in(child)


@pytest.mark.parametrize(
    ("version", "name"), [*(("version_1", name) for name in FITTERS), ("version_3", "ols_cr2")]
)
@pytest.mark.filterwarnings("ignore")
def test_a_wrong_entry_is_refused_at_once_or_harmless(load, version, name):
    document, refused = json.loads((FOLDER.with_name(version) / f"{name}.json").read_text()), 0
    for parent in objects_in(document):
        for key, value in list(parent.items()):
            for wrong in (None, "text", [], [[1.0]], {}, value[1:] if type(value) is list else 0):
                parent[key] = wrong
                try:
                    fit = load(document)
                except linreg.InputError:
                    refused += 1
                else:
                    numbers_of(fit)
                    str(fit.summary())
            parent[key] = value
    assert refused > 50
