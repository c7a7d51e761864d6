"""The manual's examples run, and print what their comments say."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
EXAMPLES = {
    f"{page.name}-{number}": code
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for number, code in enumerate(
        re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    )
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(server, name, tmp_path):
    environment = os.environ | {"MANYWAYS_URL": server.url}
    result = subprocess.run(
        [sys.executable, "-c", EXAMPLES[name]], env=environment, cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    for promised in re.findall(r"print\(.*\)  # (.*)", EXAMPLES[name]):
        assert promised in result.stdout.splitlines()
