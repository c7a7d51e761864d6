import sqlite3
from contextlib import closing

import pytest

from manyways import InvalidRequest
from manyways_service import Scorer

CITIES = "SELECT city FROM customers"
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data bases #1")
    (folder / "zoo").mkdir()
    for path in (folder / "zoo/zoo.sqlite", folder / "farm.db"):
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(
                "CREATE TABLE t (n); INSERT INTO t VALUES (1), (2), (CAST(x'ff' AS TEXT))"
            )
    (folder / "broken.db").write_text("This is no database. " * 100)
    return folder


@pytest.fixture(scope="module")
def own(folder):
    with Scorer(workers=1, sql_databases=folder, sql_seconds=0.2, sql_rows=1000) as scorer:
        yield scorer


def run(scorer, reference, *queries, database="shop", rule="bird"):
    group = {"reference": reference, "responses": [f"```sql\n{query}\n```" for query in queries]}
    verifier = {"name": "sql", "database": database, "rule": rule}
    return scorer.score([group], verifier=verifier, method="grpo", partitioner="none").groups[0]


@pytest.mark.parametrize(
    "reference, query, bird, spider",
    [
        (CITIES, f"{CITIES} ORDER BY name DESC;", True, True),
        (CITIES, "SELECT DISTINCT city FROM customers", True, False),
        (f"{CITIES} ORDER BY id", f"{CITIES} ORDER BY id DESC", True, False),
        (f"{CITIES} ORDER BY id", f"{CITIES} ORDER BY -id DESC", True, True),
        (f"SELECT * FROM ({CITIES} ORDER BY id)", f"{CITIES} ORDER BY id DESC", True, True),
        (f"{CITIES} WHERE name != 'order by'", f"{CITIES} ORDER BY id DESC", True, True),
        (CITIES, f"{CITIES} WHERE city IS NOT NULL", False, False),
        ("SELECT id, name FROM products", "SELECT name, id FROM products", False, False),
        ("SELECT count(*) FROM products", "SELECT total(1) FROM products", True, True),
        ("SELECT 6", "SELECT '6'", False, False),
        (f"{CITIES} WHERE 0", "SELECT nothing FROM nowhere", False, False),
    ],
)
def test_rules(scorer, reference, query, bird, spider):
    assert [run(scorer, reference, query, rule=rule).correct for rule in ("bird", "spider")] == [
        [bird],
        [spider],
    ]


@pytest.mark.parametrize(
    "reply, query",
    [
        (
            f"First ```sql\nSELECT 1\n``` but better:\n```SQL\n{CITIES}\n```\nIt gives:\n```\nOslo\n```",
            CITIES,
        ),
        (f"<answer>{CITIES}</answer>", CITIES),
        (f"With one table it is easy:\n{CITIES};\n\nThis lists them.", CITIES),
        (f"The answer is `{CITIES}`.", CITIES),
        (rf"\boxed{{{CITIES}}}", CITIES),
        (CITIES.lower(), CITIES.lower()),
        (f"```sql\n{CITIES}", None),
        ("I would select the cities.", None),
    ],
)
def test_finding_the_query(scorer, reply, query):
    group = {"reference": CITIES, "responses": [reply], "verifier": {"name": "sql", "database": "shop"}}
    scored = scorer.score([group]).groups[0]
    assert (scored.answers, scored.verdicts) == ([query], ["correct" if query else "no_answer"])


@pytest.mark.parametrize("database", ["zoo", "farm"])
def test_a_query_can_only_read(own, folder, database):
    def contents():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    before = contents()
    forbidden = [
        *("DELETE FROM t", "DROP TABLE t", "CREATE TEMP TABLE t AS SELECT 1", "PRAGMA table_info(t)"),
        *(f"ATTACH '{folder}/new.db' AS other", f"VACUUM INTO '{folder}/copy.db'", "SELECT 1; DELETE FROM t"),
        *("WITH x AS (SELECT 1) INSERT INTO t SELECT * FROM x", "SELECT load_extension('x') WHERE 0"),
        "SELECT random() WHERE 0",
    ]
    # Each would give no rows, as the reference does, if it ran.
    scored = run(own, "SELECT n FROM t WHERE 0", *forbidden, "SELECT 1 WHERE 0", database=database)
    assert scored.verdicts == ["wrong"] * len(forbidden) + ["correct"]
    assert "no rows" in scored.warnings[0] and contents() == before


@pytest.mark.parametrize(
    "costly",
    [
        f"{ENDLESS} SELECT count(*) FROM n",
        f"{ENDLESS} SELECT i FROM n LIMIT 1001",
        "SELECT zeroblob(1000000000)",
        "SELECT hex(zeroblob(4000000)) LIKE '%' || hex(zeroblob(20000)) || '1'",
    ],
)
def test_a_costly_query_affects_no_other(own, costly):
    assert run(own, "SELECT n FROM t", costly, "SELECT * FROM t", database="zoo").verdicts == [
        "timeout",
        "correct",
    ]


@pytest.mark.parametrize(
    "reference, cause", [("SELECT m FROM t", "no such column"), (f"{ENDLESS} SELECT * FROM n", "sql_rows")]
)
def test_a_reference_that_does_not_run_names_its_cause(own, reference, cause):
    scored = run(own, reference, "SELECT 1", database="zoo")
    assert scored.verdicts == ["bad_reference"] and cause in scored.warnings[0]


def test_a_broken_database_degrades_the_group(own):
    scored = run(own, "SELECT n FROM t", "SELECT n FROM t", database="broken")
    assert scored.degraded and scored.correct == [None] and "not a database" in scored.warnings[0]


@pytest.mark.parametrize(
    "name, hint", [("zo", "Did you mean 'zoo'"), ("shop", "Unknown"), ("../zoo", "pattern")]
)
def test_only_declared_databases_can_be_named(own, name, hint):
    with pytest.raises(InvalidRequest, match=hint) as refusal:
        run(own, "SELECT 1", "SELECT 1", database=name)
    assert refusal.value.field == "verifier.database"
