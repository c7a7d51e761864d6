import os
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from manyways_service.pipeline.engine import Engine
from manyways_service.runtime.fingerprint import fingerprint
from manyways_service.settings import Settings
from support.server import PLUGIN


def fingerprint_with(**options):
    """Of an engine that is never started, and so without its models."""
    engine = Engine(Settings(**options))
    return fingerprint(engine.settings, [engine.formats], engine._resources)


def execute(path, *statements):
    with closing(sqlite3.connect(path)) as database, database:
        for statement in statements:
            database.execute(statement)


@pytest.mark.parametrize("megabytes", [0, 20])
def test_databases_count_by_their_content_and_not_their_place(tmp_path, megabytes):
    ours, copy = tmp_path / "ours", tmp_path / "copy"
    (ours / "zoo").mkdir(parents=True)
    padding = f"CREATE TABLE padding AS SELECT zeroblob({megabytes * 2**20})"
    execute(ours / "zoo/zoo.sqlite", padding, "CREATE TABLE legs AS SELECT 4 AS n")
    shutil.copytree(ours, copy)
    os.utime(copy / "zoo/zoo.sqlite", (0, 0))
    assert fingerprint_with(sql_databases=ours) == fingerprint_with(sql_databases=copy) != fingerprint_with()
    execute(copy / "zoo/zoo.sqlite", "UPDATE legs SET n = 2")
    assert fingerprint_with(sql_databases=ours) != fingerprint_with(sql_databases=copy)


def test_a_plugin_counts_and_so_does_an_edit_to_it(tmp_path, monkeypatch):
    without = fingerprint_with()
    shutil.copytree(PLUGIN, tmp_path / "plugin")
    monkeypatch.syspath_prepend(tmp_path / "plugin")
    try:
        before = fingerprint_with()
        with (tmp_path / "plugin/flaky_plugin.py").open("a") as source:
            source.write("Brevity.needs_reference = True\n")
        assert len({without, before, fingerprint_with()}) == 3
    finally:
        sys.modules.pop("flaky_plugin", None)


def test_only_settings_that_can_change_a_score_count():
    assert fingerprint_with(port=1, workers=1) == fingerprint_with() != fingerprint_with(sql_rows=1)


def test_added_formats_count(tmp_path):
    (tmp_path / "formats.toml").write_text('format_version = 1\nignored = ["<stop>"]')
    assert fingerprint_with(formats=tmp_path / "formats.toml") != fingerprint_with()
