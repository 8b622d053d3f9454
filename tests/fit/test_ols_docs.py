import re
from pathlib import Path

import pytest


@pytest.mark.parametrize("page", ["least-squares", "saving"])
def test_the_examples_run(page, tmp_path, monkeypatch):
    text = (Path(__file__).parents[2] / "docs" / f"{page}.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), names)
    assert names["fit"].n_obs == 32
