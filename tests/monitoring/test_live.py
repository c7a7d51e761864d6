"""A real Prometheus, on the shipped files with time sped up, watches four runs being scored."""

import json
import re
import time

import pytest
import yaml

from support.groups import DEMO
from support.prometheus import prometheus
from support.replicas import DEPLOY
from support.server import wait_until

SPEED_UP = 450
SHORTEST_MS = 200
HEALTHY, COLLAPSING, PADDING = "live-healthy", 'live "collapsing" \\ run', "live-padding"
WITHHELD = "live-withheld"
# No check then withholds a bonus, so padding is paid.
UNGUARDED = {"name": "darling", "paper": True}
EXPECTED = {
    (COLLAPSING, "ManywaysRunCollapsing"),
    (PADDING, "ManywaysPaddingSuspected"),
    (WITHHELD, "ManywaysWithheldHigh"),
}
WAYS = [
    "Pair the ends: there are 5 pairs, and each pair adds up to 11, so 5 * 11 = 55.",
    "By induction, the base case holds and the inductive step gives n(n+1)/2 = 55.",
    "Add the terms one by one: 1, 3, 6, 10, 15, 21, 28, 36, 45, 55.",
]
DASHBOARDS = [json.loads(path.read_text()) for path in sorted(DEPLOY.glob("grafana/dashboards/*.json"))]


def sped_up(text):
    def shorter(duration):
        seconds = int(duration[1]) * {"s": 1, "m": 60, "h": 3600, "d": 86400}[duration[2]]
        return f"{max(SHORTEST_MS, 1000 * seconds // SPEED_UP)}ms"

    return re.sub(r"\b(\d+)([smhd])\b", shorter, text)


def step(ways, padded=False):
    """Clusters are supplied, so that a run has exactly the diversity that its name says."""
    groups = []
    for number in range(64):
        clusters = [(way + number) % len(WAYS) for way in ways]
        responses = [
            rf"{WAYS[cluster]}{' Note this well.' * 9 * (padded and way > 0)} \boxed{{55}}"
            for way, cluster in zip(ways, clusters, strict=True)
        ]
        groups.append({"reference": 55, "responses": responses, "clusters": clusters})
    return groups


@pytest.fixture(scope="module")
def query(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("configuration")
    configuration = yaml.safe_load(sped_up((DEPLOY / "prometheus/prometheus.yml").read_text()))
    (job,) = configuration["scrape_configs"]
    del job["dns_sd_configs"]
    job["static_configs"] = [{"targets": [f"127.0.0.1:{server.port}"]}]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(configuration))
    (folder / "rules.yml").write_text(sped_up((DEPLOY / "prometheus/rules.yml").read_text()))
    with prometheus(folder / "prometheus.yml", tmp_path_factory.mktemp("prometheus")) as ask:
        wait_until(lambda: ask("manyways_ready"), 120)
        yield ask


@pytest.fixture(scope="module")
def fired(server, query):
    """Scores the runs until three have gone wrong. Gives every alert of theirs that was ever firing."""
    varied = [0, 0, 1, 2]
    cut_off = [group | {"correct": [True] * 4, "truncated": [False, True] * 2} for group in step(varied)]

    def alerts():
        found = query('last_over_time(ALERTS{alertstate="firing", run=~"live.*"}[1h])')
        return {(alert["metric"]["run"], alert["metric"]["alertname"]) for alert in found}

    def score(streams):
        for run, groups in streams.items():
            server.post(groups, run=run, split="train", step=1, method=UNGUARDED).raise_for_status()
        server.post(cut_off, run=WITHHELD, split="train").raise_for_status()
        time.sleep(0.3)

    def score_well():
        score(dict.fromkeys((HEALTHY, COLLAPSING, PADDING), step(varied)))
        return len(query('run_split:manyways_clustered_groups:earlier{run=~"live.*"} > 200')) == 4

    def score_badly():
        score({HEALTHY: step(varied), COLLAPSING: step([0] * 4), PADDING: step(varied, padded=True)})
        return alerts() >= EXPECTED

    server.post(DEMO, method="dsdr", run="demo").raise_for_status()
    server.post(step([0] * 4), run="live-side", split="rehearsal").raise_for_status()
    wait_until(score_well, 120)
    wait_until(score_badly, 120)
    return alerts()


def test_alerts_fire_for_the_runs_that_go_wrong_and_not_the_healthy_one(fired):
    assert fired - {(COLLAPSING, "ManywaysRunCollapsed")} == EXPECTED


def test_a_runs_only_step_is_seen(server, query):
    # Several, since on a busy machine a scrape can time out, and with it a run's zeros.
    for attempt in range(5):
        server.post(step([0, 1]), run=f"once-{attempt}").raise_for_status()
        time.sleep(0.3)
    wait_until(lambda: query('increase(manyways_run_groups_total{run=~"once-.*"}[1h]) >= 64'))


def filled_in(expression):
    """As a panel draws it: over a range, of which this gives each line's last point."""
    plain = expression.replace("$window", "1h").replace("$run", ".*").replace("$split", ".*")
    return f"last_over_time(({plain})[10m:1s])"


def test_every_dashboard_query_has_data_and_no_side_traffic(fired, query):
    targets = [target for board in DASHBOARDS for panel in board["panels"] for target in panel["targets"]]
    assert len(DASHBOARDS) == 2
    for target in targets:
        results = query(filled_in(target["expr"]))
        assert any(result["value"][1] != "NaN" for result in results), target["expr"]
        labels = [result["metric"] for result in results]
        assert not any(own.get("split") == "rehearsal" for own in labels), target["expr"]
        # Only Ray's replicas have that label, and only a run's alerts have a run.
        for name in set(re.findall(r"{{(\w+)}}", target["legendFormat"])) - {"replica"}:
            assert any(name in own for own in labels), target


def test_the_run_and_split_menus_have_choices(fired, query):
    menus = [own for board in DASHBOARDS for own in board["templating"]["list"] if own["type"] == "query"]
    choices = {}
    for menu in menus:
        selector, label = re.fullmatch(r"label_values\((.+), (\w+)\)", menu["query"]).groups()
        choices[label] = {result["metric"][label] for result in query(filled_in(selector))}
    assert {HEALTHY, COLLAPSING} <= choices["run"]
    assert "train" in choices["split"] and "rehearsal" not in choices["split"]


def test_a_panel_shows_the_right_number(fired, query):
    panels = {panel["title"]: panel for board in DASHBOARDS for panel in board["panels"]}

    def shown(title):
        (result,) = query(filled_in(panels[title]["targets"][0]["expr"].replace("$run", HEALTHY)))
        return float(result["value"][1])

    titles = ("Accuracy", "Distinct strategies", "Effective strategies", "Largest cluster's share")
    assert [shown(title) for title in titles] == pytest.approx([1, 3, 8**0.5, 0.5])
