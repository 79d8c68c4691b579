"""The docs' Python examples run, and print what the docs say."""

import re
import subprocess
import sys

import pytest
from helpers import GIVING, ROOT

EXAMPLES = re.findall(
    r"^#+ ([^\n]+)\n(?:(?!^#+ ).)*?```python\n(.*?)```\n\n```text\n(.*?)```",
    (ROOT / "docs" / "python.md").read_text(encoding="utf-8"),
    re.DOTALL | re.MULTILINE,
)


def test_each_recipe_is_found():
    assert {"pandas", "spaCy", "Dask"} <= {title for title, _, _ in EXAMPLES}


@pytest.mark.parametrize(("title", "code", "output"), EXAMPLES, ids=[e[0] for e in EXAMPLES])
def test_example(tmp_path, title, code, output):
    (tmp_path / "example.py").write_text(code, encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "example.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.split() == output.split(), done.stderr


def test_the_readme_shows_real_output(cli):
    assert cli("parse", "-f", "pretty", GIVING).stdout.strip() in (ROOT / "README.md").read_text(
        "utf-8"
    )
