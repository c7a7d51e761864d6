import json

import pytest

from manyways_service.commands.cli import main


@pytest.fixture
def write(tmp_path):
    """Rows as JSON Lines, or text as it is."""

    def write_file(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else "".join(json.dumps(row) + "\n" for row in content)
        path.write_bytes(text.encode(encoding))
        return path

    return write_file


@pytest.fixture
def score(server, capsys):
    """`manyways score` in this process: its lines, and what it said."""

    def run(*arguments):
        capsys.readouterr()
        main(["score", *map(str, arguments), "--url", server.url])
        captured = capsys.readouterr()
        return [json.loads(line) for line in captured.out.splitlines()], captured.err

    return run
