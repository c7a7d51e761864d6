"""The shipped rules, with their own durations, on made-up series: `promtool test rules`."""

import json
import re
import subprocess
from itertools import accumulate

from support.replicas import DEPLOY
from support.server import program

RULES = DEPLOY / "prometheus/rules.yml"
MINUTES = 180
TURN = 120


def counter(name, each_minute, **labels):
    """It starts at 0, and again after a None, which is a replica's restart."""
    totals = accumulate(each_minute, lambda total, more: 0 if more is None else total + more, initial=0)
    matchers = ",".join(f"{key}={json.dumps(value)}" for key, value in labels.items())
    return {"series": f"manyways_{name}{{{matchers}}}", "values": " ".join(f"{total:f}" for total in totals)}


def run(name, before, after=None, *, groups=256, every=5, split="train", instance="a", restart=None):
    """A step of so many groups every so many minutes. `before` and `after` are means, either side of TURN."""
    usual = {"varied": 0.5, "length": 1000, "correlation": 0, "compared": 0.5, "timeouts": 0, "degraded": 0}
    usual |= {"accuracy": 0.5, "withheld": 0.03}

    def step(minute):
        own = usual | before | (after or {} if minute >= TURN else {})
        compared = own["compared"] * groups
        correct = 8 * groups * own["accuracy"]
        return {
            ("accuracy_sum", ""): correct,
            ("withheld_total", "empty"): correct * own["withheld"] / 2,
            ("withheld_total", "truncated"): correct * own["withheld"] / 2,
            ("effective_strategies_sum", ""): groups * (1 + own["varied"]),
            ("effective_strategies_count", ""): groups,
            ("single_strategy_sum", ""): groups * (1 - own["varied"]),
            ("response_length_characters_sum", ""): 8 * groups * own["length"],
            ("response_length_characters_count", ""): 8 * groups,
            ("length_concordance_sum", ""): compared * (1 + own["correlation"]) / 2,
            ("length_concordance_count", ""): compared,
            ("verdicts_total", "timeout"): 8 * groups * own["timeouts"],
            ("verdicts_total", "correct"): 8 * groups * (1 - own["timeouts"]),
            ("degraded_groups_total", ""): groups * own["degraded"],
            ("groups_total", ""): groups,
        }

    steps = [step(minute) for minute in range(MINUTES)]
    return [
        counter(
            f"run_{metric}",
            [
                None if at == restart else steps[at][metric, label] * (at % every == 0)
                for at in range(MINUTES)
            ],
            run=name,
            split=split,
            instance=instance,
            **{"reason" if metric == "withheld_total" else "verdict": label},
        )
        for metric, label in steps[0]
    ]


def requests(**each_minute):
    return [counter("requests_total", [rate] * MINUTES, status=key[1:]) for key, rate in each_minute.items()]


def ready(instance, values):
    return [{"series": f'manyways_ready{{instance="{instance}"}}', "values": values}]


READY = ready("a", f"1x{MINUTES}")
PADDED = {"correlation": 0.8, "length": 1300}
# A case's series, and the alerts that fire at its end. No other may.
CASES = {
    "healthy": (run("a", {}) + requests(_200=100) + READY, []),
    "real math starts with few strategies": (run("a", {"varied": 0.06}) + READY, []),
    "a fall from many strategies": (
        run('a"\nb', {"varied": 0.9}, {"varied": 0.4}) + READY,
        ["RunCollapsing"],
    ),
    "a fall from few strategies": (run("a", {"varied": 0.06}, {"varied": 0.02}) + READY, ["RunCollapsing"]),
    "the same fall in too few groups": (run("a", {"varied": 0.06}, {"varied": 0.02}, groups=16) + READY, []),
    "a slight fall": (run("a", {"varied": 0.9}, {"varied": 0.6}) + READY, []),
    "steps far apart": (run("a", {}, {"varied": 0.1}, every=45) + READY, ["RunCollapsing"]),
    "a fall across a restart": (run("a", {}, {"varied": 0.1}, restart=121) + READY, ["RunCollapsing"]),
    "a restart alone": (run("a", {}, restart=161) + READY, []),
    "one replica's few groups do not outweigh another's many": (
        run("a", {}) + run("a", {}, {"varied": 0}, groups=64, instance="b") + READY,
        [],
    ),
    "collapsed from the start": (run("a", {"varied": 0}) + READY, ["RunCollapsed"]),
    "collapsed, in too few groups to say": (run("a", {"varied": 0}, groups=8) + READY, []),
    "padding": (run("a", {}, PADDED) + READY, ["PaddingSuspected"]),
    "growth alone": (run("a", {"correlation": 0.25}, {"length": 2000}) + READY, []),
    "correlation alone": (run("a", {"correlation": 0.8}) + READY, []),
    "padding, in too few groups to say": (run("a", {}, PADDED | {"compared": 0.01}) + READY, []),
    "more are withheld": (run("a", {}, {"withheld": 0.12}) + READY, ["WithheldRising"]),
    "withheld, where none was": (run("a", {"withheld": 0}, {"withheld": 0.08}) + READY, ["WithheldRising"]),
    "withheld, within the honest range": (run("a", {"withheld": 0.005}, {"withheld": 0.05}) + READY, []),
    "more are withheld, in too few groups": (run("a", {}, {"withheld": 0.12}, groups=16) + READY, []),
    "many withheld, of too few correct": (run("a", {"accuracy": 0.002}, {"withheld": 0.3}) + READY, []),
    "withheld from the start": (run("a", {"withheld": 0.3}) + READY, ["WithheldHigh"]),
    "steadily withheld": (run("a", {"withheld": 0.15}) + READY, []),
    "timeouts": (run("a", {}, {"timeouts": 0.02}) + READY, ["VerifierTimeouts"]),
    "rare timeouts": (run("a", {"timeouts": 0.005}) + READY, []),
    "degraded": (run("a", {}, {"degraded": 0.02}) + READY, ["DegradedGroups"]),
    "rarely degraded": (run("a", {"degraded": 0.005}) + READY, []),
    "side traffic": (
        run(
            "(other)", {}, PADDED | {"varied": 0, "timeouts": 1, "degraded": 1, "withheld": 1}, split="verify"
        )
        + READY,
        [],
    ),
    "busy": (requests(_200=80, _429=20) + READY, ["Overloaded"]),
    "late": (requests(_200=2, _504=1) + READY, ["Overloaded"]),
    "sometimes busy": (requests(_200=95, _429=5, _422=50) + READY, []),
    "failing": (requests(_200=95, _503=5) + READY, ["Errors"]),
    "rarely failing": (requests(_200=1000, _500=1) + READY, []),
    "never ready": (ready("a", f"0x{MINUTES}"), ["Down"]),
    "gone": (ready("a", f"1x{TURN}"), ["Down"]),
    "one of two is gone": (READY + ready("b", f"1x{TURN}"), []),
}


def test_each_alert_fires_when_it_should_and_only_then(tmp_path):
    tests = [
        {
            "name": name,
            "interval": "1m",
            "input_series": series,
            "promql_expr_test": [
                {
                    # The second matcher only puts the case's name in promtool's report.
                    "expr": f'count by (alertname) (ALERTS{{alertstate="firing", case!="{name}"}})',
                    "eval_time": f"{MINUTES}m",
                    "exp_samples": [{"labels": f'{{alertname="Manyways{a}"}}', "value": 1} for a in alerts],
                }
            ],
        }
        for name, (series, alerts) in CASES.items()
    ]
    file = tmp_path / "cases.yml"
    file.write_text(json.dumps({"rule_files": [str(RULES)], "evaluation_interval": "5m", "tests": tests}))
    result = subprocess.run([program("promtool"), "test", "rules", file], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_every_alert_has_a_case():
    fired = {alert for _, alerts in CASES.values() for alert in alerts}
    assert fired == set(re.findall(r"alert: Manyways(\w+)", RULES.read_text()))
