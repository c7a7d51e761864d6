import subprocess
import uuid
from typing import get_args

import pytest
from prometheus_client.parser import text_string_to_metric_families
from scipy.stats import somersd

from manyways.wire.reply import Withheld
from manyways.wire.request import ScoreRequest
from manyways_service.monitoring.metrics import Metrics
from manyways_service.monitoring.metrics.runs import Runs
from manyways_service.monitoring.metrics.tally import Tally
from manyways_service.settings import Settings
from support.groups import numbered
from support.server import program

SCRAPE = {"X-Prometheus-Scrape-Timeout-Seconds": "10"}


@pytest.fixture
def run():
    return uuid.uuid4().hex


def given(clusters, correct=None, lengths=None):
    responses = ["x" * length for length in lengths or [1] * len(clusters)]
    return {"responses": responses, "clusters": clusters, "correct": correct or [True] * len(clusters)}


def figures(server, run, headers=None):
    """The run's samples, by name and `k` or `reason`."""
    families = text_string_to_metric_families(server.http.get("/metrics", headers=headers).text)
    return {
        sample.name.removeprefix("manyways_run_")
        + sample.labels.get("k", sample.labels.get("reason", "")): sample.value
        for family in families
        for sample in family.samples
        if sample.labels.get("run") == run
    }


def mean(found, name, k=""):
    return found[f"{name}_sum{k}"] / found[f"{name}_count{k}"]


def groups_by_place(families):
    samples = [s for family in families for s in family.samples if s.name == "manyways_run_groups_total"]
    return {(s.labels["run"], s.labels["split"]): s.value for s in samples}


def test_a_runs_means(server, run):
    varied = given([0, 1, 2, 3], [True, True, False, False], [10, 20, 30, 40])
    server.post([varied, given([0, 0, 0, 0], lengths=[5] * 4)], run=run, step=7).raise_for_status()
    found = figures(server, run)
    expected = {
        "accuracy": 6 / 8,
        "response_length_characters": 120 / 8,
        "distinct_strategies": 2.5,
        "distinct_correct_strategies": 1.5,
        "effective_strategies": 2.5,
        "largest_cluster_share": 0.625,
        "collapsed": 0.5,
        "single_strategy": 0.5,
        "no_signal": 0.5,
    }
    assert {name: mean(found, name) for name in expected} == pytest.approx(expected)
    assert [mean(found, "pass_at_k", k) for k in ("1", "2", "all")] == pytest.approx([0.75, 11 / 12, 1])
    assert (found["groups_total"], found["step"]) == (2, 7)


def test_a_group_that_says_nothing_of_a_mean_is_not_in_it(server, run):
    server.post([given([0, 1], [True, False])], run=run).raise_for_status()
    before = figures(server, run)

    def changed():
        now = figures(server, run)
        counts = {name for name in now if "_count" in name and now[name] != before.get(name)}
        before.update(now)
        return {name.partition("_count")[0] for name in counts} - {"response_length_characters", "masked"}

    server.post([given([0])], run=run)
    assert changed() == {"accuracy"}
    server.post([numbered(1)], run=run, method="grpo", partitioner="none")
    assert changed() == {"accuracy", "pass_at_k", "no_signal"}
    server.post([{"responses": ["a", "b"], "clusters": [0, 1]}], run=run)
    by_clusters = {"distinct_strategies", "effective_strategies", "largest_cluster_share"}
    assert changed() == by_clusters | {"collapsed", "single_strategy"}


def test_a_chat_response_is_as_long_as_what_the_policy_wrote(server, run):
    turns = [{"reasoning_content": "abc", "content": "de"}, {"role": "tool", "content": "ignored"}]
    server.post([{"responses": [turns], "correct": [True]}], run=run).raise_for_status()
    assert mean(figures(server, run), "response_length_characters") == 5


def test_concordance_is_somers_d(server, run):
    lengths = [10, 50, 30, 30, 20, 60, 45]
    scored = server.score(given([0, 0, 0, 1, 1, 2, 3], lengths=lengths), run=run)
    correlation = 2 * mean(figures(server, run), "length_concordance") - 1
    assert correlation == pytest.approx(somersd(scored["diversity"], lengths).statistic)


def test_hard_prompts_and_wrong_answers_do_not_look_like_padding(server, run):
    easy = given([0, 0, 0, 1], lengths=[10, 30, 20, 20])
    hard = given([0, 0, 1, 2], lengths=[800, 1000, 900, 900])
    rambling = given([0, 0, 1, 2, 3], [True, True, True, False, False], [10, 30, 20, 500, 600])
    with_format_reward = rambling | {"base_rewards": [1, 1, 1, 0.1, 0.1]}
    server.post([easy, hard, rambling, with_format_reward], run=run).raise_for_status()
    found = figures(server, run)
    assert (mean(found, "length_concordance"), found["length_concordance_count"]) == (0.5, 4)


def test_withheld_responses_are_counted_among_the_unmasked_and_correct(server, run):
    group = given([0, 1, 2, 3, 4], [True, True, False, True, True]) | {
        "truncated": [False, True, True, True, True],
        "masked": [False, False, False, True, False],
        "base_rewards": [1, 1, 0, 1, None],
    }
    server.post([group, given([0, 1, 2]) | {"masked": [True] * 3}], run=run).raise_for_status()
    found = figures(server, run)
    assert (found["withheld_totaltruncated"], found["accuracy_sum"], found["accuracy_count"]) == (1, 2, 3)
    assert mean(found, "masked") == 5 / 8
    assert all(f"withheld_total{reason}" in found for reason in get_args(Withheld))


def test_long_withheld_responses_do_not_hide_padding_that_pays(server, run):
    group = given([0, 0, 1, 2], lengths=[1, 1, 2, 3]) | {"truncated": [False, False, False, True]}
    server.score(group, run=run)
    assert mean(figures(server, run), "length_concordance") == 1


def test_a_retried_group_counts_once_in_its_run(server, run):
    for step in (1, 1, 2):
        server.score(numbered(1) | {"key": "q1"}, run=run, step=step)
    assert figures(server, run)["groups_total"] == 2


def test_prometheus_first_sees_each_series_at_zero(server, run):
    server.score(given([0, 1]), run=run)
    assert figures(server, run)["groups_total"] == 1
    assert set(figures(server, run, SCRAPE).values()) == {0}
    server.score(given([0, 1, 2, 3]), run=run)
    second = figures(server, run, SCRAPE)
    assert (second["groups_total"], second["pass_at_k_count4"]) == (2, 0)
    assert figures(server, run, SCRAPE)["pass_at_k_count4"] == 1


@pytest.mark.parametrize("name", ['a"} 1\nforged{b="', "back\\slash\\n", "名前 🎲", "nul\0"])
def test_a_runs_name_stays_text(server, name):
    server.score(numbered(1), run=name, split=name, step=10**400)
    assert figures(server, name)["groups_total"] == 1
    page = server.http.get("/metrics").content
    result = subprocess.run([program("promtool"), "check", "metrics"], input=page, capture_output=True)
    assert result.returncode == 0, result.stderr


def test_runs_past_the_cap_and_side_traffic_are_pooled(scorer):
    metrics, reply = Metrics(Settings(metrics_runs=2)), scorer.score([numbered(1)])
    for run, split in [
        ("a", "check"),
        ("a", "train"),
        (None, ""),
        ("b", "train"),
        ("c", "x"),
        ("a", "train"),
    ]:
        metrics.record(ScoreRequest(groups=[numbered(1)], run=run, split=split), reply)
    assert groups_by_place(metrics.collect()) == {
        ("a", "train"): 2,
        ("(none)", "(none)"): 1,
        ("(other)", "(other)"): 2,
        ("(other)", "check"): 1,
    }


def test_an_idle_run_gives_up_its_place():
    now = 0
    runs = Runs(most=1, idle_seconds=10, clock=lambda: now)

    def places_after(*names):
        for name in names:
            runs.add(ScoreRequest(groups=[], run=name), Tally())
        return [name for name, _ in groups_by_place(runs.collect(for_prometheus=False))]

    assert places_after("a") == ["a"]
    now = 9
    assert places_after("a") == ["a"]
    now = 18
    assert places_after() == ["a"]
    now = 20
    assert places_after("b") == ["b"]
    now = 31
    assert places_after() == []
