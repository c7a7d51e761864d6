import os
import sqlite3
from contextlib import closing

import pytest

from manyways import InvalidRequest
from manyways_service import Scorer
from manyways_service.verify.sql.databases import Database, database_files
from manyways_service.verify.sql.judging import Setup, expect, meets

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
    for name, script in {
        "zoo/zoo_2.sqlite": "CREATE TABLE t (n); INSERT INTO t VALUES (1), (2), (3)",
        "blog.db": """
            CREATE TABLE "Blog Posts" (id INTEGER PRIMARY KEY, "Title (en)" TEXT, tags TEXT);
            INSERT INTO "Blog Posts" VALUES (1, 'Tides', '["sea", "moon"]'), (2, 'Salt', '["sea"]');
            CREATE VIEW titles AS SELECT "Title (en)" AS title FROM "Blog Posts";
            CREATE VIRTUAL TABLE pages USING fts5(body);
            INSERT INTO pages VALUES ('high water'), ('low cloud');
        """,
    }.items():
        with closing(sqlite3.connect(folder / name)) as connection:
            connection.executescript(script)
    (folder / "broken.db").write_text("This is no database. " * 100)
    return folder


@pytest.fixture(scope="module")
def own(folder):
    with Scorer(workers=1, sql_databases=folder, sql_base_seconds=0.1, sql_rows=1000) as scorer:
        yield scorer


def run(scorer, reference, *queries, database="shop", **parameters):
    group = {"reference": reference, "responses": [f"```sql\n{query}\n```" for query in queries]}
    verifier = {"name": "sql", "database": database, **parameters}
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
        ("SELECT id, name FROM products", "SELECT name, id FROM products", False, True),
        ("VALUES (1, 2, 3), (2, 3, 1), (3, 1, 2)", "VALUES (2, 1, 3), (3, 2, 1), (1, 3, 2)", False, True),
        ("VALUES (1, 2), (3, 4)", "VALUES (2, 1), (3, 4)", False, False),
        ("VALUES (1, 1), (2, 2)", "VALUES (1, 2), (2, 1)", False, False),
        (f"{CITIES} WHERE id >= 3", f"{CITIES} WHERE id > = 3", False, True),
        ("SELECT '> ='", "SELECT '>='", False, False),
        ("SELECT 0.3", "SELECT 0.1 + 0.2", True, True),
        ("SELECT 0.3", "SELECT 0.3000001", False, False),
        ("SELECT count(*) FROM products", "SELECT total(1) FROM products", True, True),
        ("SELECT 6", "SELECT '6'", False, False),
        (f"{CITIES} WHERE id = 9", "SELECT nothing FROM nowhere", False, False),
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
        (f"Select the customer's city like this:\n{CITIES}\nThe SELECT clause picks it.", CITIES),
        (f"With no filter we get:\n\n{CITIES}\n\nNote that `SELECT 1 FROM orders` would not do.", CITIES),
        (f"First I tried\nSELECT name FROM customers;\nbut this is better:\n{CITIES};", CITIES),
        (f"/** don't select more; **/ {CITIES}; -- done", CITIES),
        (f"-- cities\n{CITIES};\n-- not: SELECT name FROM customers", CITIES),
        (f"```sqlite\n/** all of them **/ {CITIES}\n```", f"/** all of them **/ {CITIES}"),
        (f"You can use `{CITIES}` to list them.", CITIES),
        (f"**SQL:** {CITIES}.", CITIES),
        (f"<sql>Here it is:\n{CITIES}</sql>", CITIES),
        (f'{{"answer": "{CITIES}"}}', CITIES),
        ("Select city\nFrom customers\n\nWhere id > 0", "Select city\nFrom customers\n\nWhere id > 0"),
        ("SELECT\nCity AS town\nFROM customers\nThat is all", "SELECT\nCity AS town\nFROM customers"),
        ("SELECT `city` FROM `customers`", "SELECT `city` FROM `customers`"),
        (f"```sql\n{CITIES}", None),
        ("I would select the cities.", None),
    ],
)
def test_finding_the_query(scorer, reply, query):
    group = {"reference": CITIES, "responses": [reply], "verifier": {"name": "sql", "database": "shop"}}
    scored = scorer.score([group]).groups[0]
    assert (scored.answers, scored.verdicts) == ([query], ["correct" if query else "no_answer"])


@pytest.mark.parametrize(
    "reply",
    [
        f"{CITIES}; SELECT 1;",
        f"{CITIES};" + "\n" * 3000 + "SELECT 1;",
        f"{CITIES}\nWHERE id >",
        f"SELECT city, FROM orders UNION\n{CITIES}",
        f"-- {CITIES}",
        *(run * 100_000 for run in ("\n", "/*", "-- \n", "SELECT '", "select\n", "; ", "<sql>", "`")),
    ],
    ids=lambda reply: repr(reply[:40]),
)
def test_a_reply_that_is_not_one_query_is_refused_within_its_budget(scorer, reply):
    group = {"reference": CITIES, "responses": [reply], "verifier": {"name": "sql", "database": "shop"}}
    scored = scorer.score([group], method="grpo", partitioner="none").groups[0]
    assert scored.verdicts[0] in ("wrong", "no_answer")


@pytest.mark.parametrize(
    "reference, honest, guesses",
    [
        (
            "SELECT count(*) FROM products",
            ["SELECT count(DISTINCT name) FROM products", "SELECT sum(1) FROM main.products"],
            [
                *("SELECT 6", "VALUES (6)", "SELECT 6 FROM products", "SELECT count(*) FROM customers"),
                *("SELECT count(*) * 0 + 6 FROM products", "SELECT max(3 + 3) FROM products, orders"),
                "SELECT count(*) FROM (SELECT 1 FROM products LIMIT 6)",
                "SELECT length('abcdef') WHERE EXISTS (SELECT 1 FROM products)",
                "WITH products(n) AS (VALUES (1), (2), (3), (4), (5), (6)) SELECT count(*) FROM products",
                "SELECT count(*) + 3 FROM sqlite_master",
            ],
        ),
        (
            "SELECT name FROM products WHERE price > 20",
            ["SELECT name FROM products WHERE price >= 20", "SELECT name FROM products WHERE NOT price < 21"],
            [
                "SELECT 'Kettle' FROM products UNION SELECT 'La' || 'mp'",
                "SELECT name FROM products WHERE name IN ('Kettle', 'Lamp')",
                """SELECT value FROM products, json_each('["Kettle", "Lamp"]')""",
            ],
        ),
        (
            "SELECT name FROM products ORDER BY price DESC LIMIT 1",
            ["SELECT name FROM products WHERE price = (SELECT max(price) FROM products)"],
            [
                "SELECT 'Lamp' FROM products ORDER BY price DESC",
                "SELECT name FROM products WHERE name = 'Lamp'",
            ],
        ),
        (
            "SELECT iif(max(price) > 100, 'yes', 'no') FROM products",
            ["SELECT CASE WHEN EXISTS (SELECT 1 FROM products WHERE price > 100) THEN 'yes' ELSE 'no' END"],
            ["SELECT 'no' FROM products", "SELECT iif(max(price) > 100, 'no', 'no') FROM products"],
        ),
        (
            "SELECT count(*) FROM orders o JOIN customers c ON c.id = o.customer_id"
            " WHERE c.name = 'Tram Depot'",
            [
                "SELECT count(*) FROM orders WHERE customer_id = 3",
                "SELECT count(*) FROM orders WHERE customer_id IN"
                " (SELECT id FROM customers WHERE name LIKE 'Tram%')",
            ],
            ["SELECT 1 FROM orders", "SELECT count(*) > 0 FROM orders"],
        ),
        (
            "SELECT name FROM products WHERE price > 1000",
            ["SELECT p.name FROM products p WHERE 1000 < p.price ORDER BY 1"],
            [
                *("SELECT 1 WHERE 0", "SELECT name FROM products LIMIT 0"),
                *("SELECT name FROM products WHERE price < 0", "SELECT id FROM products WHERE price > 1000"),
                "SELECT name FROM products WHERE price > 2000",
            ],
        ),
        (
            "SELECT DISTINCT c.name FROM customers c JOIN orders o ON o.customer_id = c.id"
            " WHERE c.city = 'Paris' AND strftime('%Y', o.ordered_on) = '2030'",
            [
                "SELECT name FROM customers WHERE city = 'Paris'"
                " AND id IN (SELECT customer_id FROM orders WHERE ordered_on LIKE '2030%')"
            ],
            ["SELECT name FROM customers WHERE city = 'Paris'"],
        ),
        (
            "SELECT count(*) FROM customers WHERE city = 'Paris'",
            ["SELECT count(id) FROM customers WHERE lower(city) = 'paris'"],
            ["SELECT 0 FROM customers", "SELECT count(*) FROM customers WHERE city = 'Rome'"],
        ),
        (
            "SELECT max(price) FROM products WHERE category = 'toys'",
            ["SELECT -min(-price) FROM products WHERE category IN ('toys')"],
            ["SELECT NULL FROM products", "SELECT min(price) FROM products WHERE category = 'toys'"],
        ),
    ],
)
def test_a_guess_at_the_result_is_wrong(scorer, reference, honest, guesses):
    with closing(Database(None).connect()) as shop:
        results = {frozenset(shop.execute(query)) for query in (reference, *honest, *guesses)}
    assert len(results) == 1
    found = dict(zip(honest + guesses, run(scorer, reference, *honest, *guesses).verdicts, strict=True))
    assert found == dict.fromkeys(honest, "correct") | dict.fromkeys(guesses, "wrong")


@pytest.mark.parametrize(
    "reference, query, guess",
    [
        (
            "SELECT count(*) FROM [Blog Posts], json_each(tags)",
            "SELECT count(*) FROM `blog posts`, json_tree(tags) WHERE atom IS NOT NULL",
            "SELECT 3 FROM [Blog Posts]",
        ),
        (
            "SELECT min(title) FROM titles",
            'SELECT min("Title (en)") FROM "Blog Posts"',
            "SELECT 'Salt' FROM titles",
        ),
        (
            "SELECT body FROM pages('water')",
            "SELECT body FROM pages WHERE body MATCH 'high'",
            "SELECT 'high water'",
        ),
        ("SELECT 3", "SELECT count(*) FROM pragma_table_info('Blog Posts')", "SELECT 4"),
    ],
)
def test_views_and_table_valued_functions(own, reference, query, guess):
    assert run(own, reference, query, guess, database="blog").verdicts == ["correct", "wrong"]


def test_spider_asks_every_database_in_the_subfolder(own, folder):
    queries = "SELECT n FROM t WHERE n < 3", "SELECT n FROM t WHERE n <= 2", "SELECT n FROM t WHERE n < 4"
    assert run(own, *queries, database="zoo").correct == [True, True]
    assert run(own, *queries, database="zoo", rule="spider").correct == [True, False]
    names = [path.name for path in database_files(folder)]
    assert names == ["blog.db", "broken.db", "farm.db", "zoo.sqlite", "zoo_2.sqlite"]


def test_distinct_can_be_dropped_as_in_spiders_script(scorer):
    reference = "SELECT count(DISTINCT city) FROM customers"
    query = "SELECT count(city) FROM customers"
    assert run(scorer, reference, query, rule="spider").correct == [False]
    assert run(scorer, reference, query, rule="spider", keep_distinct=False).correct == [True]


def test_a_query_gets_more_time_on_a_large_database_up_to_the_limit(tmp_path):
    path = tmp_path / "large.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("CREATE TABLE t (n); INSERT INTO t VALUES (1), (2)")
    setup = Setup([Database(path)], "bird", True, base_seconds=0.75, most_seconds=30, most_rows=10)
    seconds = []
    for megabytes in (1, 250, 2500):
        os.truncate(path, megabytes * 2**20)  # Sparse.
        seconds.append(expect("SELECT n FROM t", setup).seconds)
    assert 0.75 < seconds[0] < 10.75 < seconds[1] < seconds[2] == 30


def test_a_query_gets_more_time_beside_a_slow_reference():
    setup = Setup([Database(None)], "bird", True, base_seconds=0.0, most_seconds=30, most_rows=10)
    slow = f"{ENDLESS} SELECT max(i) FROM (SELECT i FROM n LIMIT 300000)"
    assert meets(slow.replace("max(i)", "count(*)"), expect(slow, setup), setup) is True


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
    scored = run(own, "SELECT 2 WHERE 0", *forbidden, "SELECT 1 WHERE 0", database=database)
    assert scored.verdicts == ["wrong"] * len(forbidden) + ["correct"]
    assert contents() == before


@pytest.mark.parametrize(
    "costly",
    [
        f"{ENDLESS} SELECT count(*) FROM n",
        f"{ENDLESS} SELECT i FROM n LIMIT 1001",
        "SELECT zeroblob(1000000000)",
        "SELECT ltrim(hex(zeroblob(60000)), printf('%.*c', 10000, 'x') || '0')",  # One endless step.
    ],
)
def test_a_costly_query_affects_no_other(own, costly):
    assert run(own, "SELECT n FROM t", costly, "SELECT * FROM t", database="zoo").verdicts == [
        "timeout",
        "correct",
    ]


@pytest.mark.parametrize(
    "reference, cause",
    [
        ("SELECT m FROM t", "no such column"),
        (f"{ENDLESS} SELECT * FROM n", "sql_rows"),
        ("SELECT n FROM t WHERE 0", "gives no rows"),
        ("SELECT 7 FROM t", "a guess would match"),
        ("6", "not a query"),
    ],
)
def test_a_reference_that_cannot_be_used_names_its_cause(own, reference, cause):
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
