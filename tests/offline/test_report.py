"""`manyways report`, in a real browser."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from manyways_service.commands.cli import main
from manyways_service.report.texts import Labels, longest_kept, question
from support.server import program

VERSION_1 = Path(__file__).with_name("scored_v1.jsonl")
VERSION_2 = Path(__file__).with_name("scored_v2.jsonl")
HOSTILE = (
    "</script><script>document.title='owned'</script><!-- <img src=x onerror=\"document.title='owned'\"> "
    "</pre></title>{{ 7*7 }} &amp; ${1} \u2028 😀"
)


def group(prompt, step, *answers, split="train"):
    responses = [f"So we get \\boxed{{{answer}}}" for answer in answers]
    return {
        "id": f"{prompt}-{step}",
        "prompt": prompt,
        "step": step,
        "split": split,
        "reference": 6,
        "responses": responses,
    }


RUN = [
    group("steady", 1, "2*3", "1+5", "7", "7"),
    group("narrowing", 1, "2*3", "1+5", "2+4", "7"),
    group("steady", 20, "2*3", "1+5", "2+4", "2+4"),
    group("narrowing", 20, "2*3", "2*3", "2*3", "2*3"),
    group("held out", 20, "7", "8", split="eval"),
    group("side traffic", 20, "7", split="rehearsal"),
]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def report(browser, server, tmp_path):
    """Opens the page, which must then neither fail nor ask for anything."""
    page, troubles, out = browser.new_page(), [], tmp_path / "report.html"
    page.on("pageerror", lambda error: troubles.append(str(error)))
    page.on("console", lambda message: troubles.append(message.text))
    page.on("request", lambda request: request.url == out.as_uri() or troubles.append(request.url))

    def open_report(*arguments, url=server.url):
        main(["report", *map(str, arguments), "--out", str(out), "--url", url])
        page.goto(out.as_uri())
        page.locator(".response").first.wait_for()
        return page

    open_report.troubles = troubles
    yield open_report
    page.close()
    assert troubles == []


def table(page, name):
    return [row.locator("td").all_inner_texts() for row in page.locator(f"#{name} tbody tr").all()]


def test_a_run_is_shown_by_step_prompt_and_strategy(report, write):
    page = report(write("run.jsonl", RUN), "--partitioner", "answer", "--dsdr", "none")
    expect(page.locator("#headline")).to_have_text(
        "From step 1 to step 20, accuracy rose from 63% to 100%, "
        "and effective strategies fell from 3.4 to 1.9."
    )
    assert [row[:7] for row in table(page, "prompts")] == [
        ["narrowing", "2", "75% → 100%", "3.0 → 1.0", "25% → 100%", "4.0 → 1.0", "3.0"],
        ["steady", "2", "50% → 100%", "2.0 → 3.0", "50% → 50%", "2.8 → 2.8", "0.0"],
    ]
    accuracy = page.locator("figure").first
    accuracy.locator("svg").hover(position={"x": 45, "y": 50})
    assert accuracy.locator(".legend span").all_inner_texts() == ["pass@1 63%", "pass@4 100%"]

    expect(page.locator("#group-title")).to_have_text("4 responses, 1 strategy at step 20")
    expect(page.locator(".response")).to_contain_text("× 4")
    page.get_by_role("button", name="First").click()
    expect(page.locator(".strategy")).to_have_count(4)
    expect(page.locator(".strategy").last).to_contain_text(
        "wrong#4reward 0.00advantage −0.75So we get \\boxed{7}"
    )

    page.get_by_role("searchbox").fill("STEADY-1")
    page.locator("#prompts tbody tr").click()
    expect(page.locator("#group-title")).to_have_text("4 responses, 3 strategies at step 1")

    page.get_by_role("searchbox").fill("")
    assert page.locator("#splits button").all_inner_texts() == ["train", "eval"]
    page.get_by_role("button", name="eval").click()
    expect(page.locator("#headline")).to_contain_text("Accuracy is 0%")
    expect(page.locator("footer")).to_contain_text("1 group: of the split 'rehearsal'")


@pytest.mark.parametrize(
    "columns",
    [
        {},
        {
            "base_rewards": [1, None, 1, 1, 1, 0],
            "correct": [True] * 5 + [False],
            "masked": [True] + [False] * 5,
            "truncated": [False] * 4 + [True, False],
            "clusters": [0, 0, 0, 0, 1, 2],
            "extra_rewards": {"format": [1, 1, 0.25, None, 0, 0], "length": [0, 0, 0, 0, 0.125, 0.5]},
        },
    ],
)
def test_each_method_pays_what_the_service_would(report, write, scorer, columns):
    row = group("p", 1, "2*3", "2*3", "2*3", "1+5", "7", "7") | columns
    page = report(write("run.jsonl", [row]), "--partitioner", "answer")
    request = {name: row[name] for name in ("prompt", "reference", "responses", *columns)}
    methods = ("grpo", "darling", "uniqueness", "rarity", "pass_at_k", "dsdr")
    replies = [scorer.score([request], method=method, partitioner="answer").groups[0] for method in methods]
    for kind in ("rewards", "advantages"):
        page.get_by_role("button", name=kind).click()
        shown = {
            cells[0]: [float(cell.replace("−", "-")) for cell in cells[4:]]
            for cells in table(page, "payouts")
        }
        margin = 1e-4 if kind == "rewards" else 0.006
        expected = [
            pytest.approx([getattr(reply, kind)[at] for reply in replies], abs=margin) for at in range(6)
        ]
        assert [shown[f"#{at + 1}"] for at in range(6)] == expected


def test_a_scored_file_is_shown_as_it_is_with_no_service(report, server):
    page = report(VERSION_1, "--dsdr", "none", url=f"{server.url}/nowhere")
    assert [row[5] for row in table(page, "payouts")] == ["+0.33", "+0.33", "−0.33", "−0.33"]
    expect(page.locator("#facts")).to_contain_text("partitioner answer")


def test_masked_responses_are_shown_apart_and_are_in_no_figure(report, server):
    page = report(VERSION_2, "--dsdr", "none", url=f"{server.url}/nowhere")
    expect(page.locator("#facts")).to_contain_text("4 responses · 4 more masked · 1 bonus withheld · 1 group")
    expect(page.locator("#headline")).to_contain_text("Accuracy is 75%. A group has 3.0 strategies")
    expect(page.locator("#tiles")).to_contain_text("Groups with no signal0%")
    expect(page.locator("#group-title")).to_have_text("4 responses, 3 strategies, 2 masked at step 7")
    expect(page.locator(".strategy").first).to_contain_text("format 0.25")
    expect(page.locator(".strategy").last).to_contain_text("MaskedLeft out of every figure")
    verdicts = ["correct", "correct", "correctno bonus: truncated", "wrong", "masked", "masked"]
    assert [row[3] for row in table(page, "payouts")] == verdicts
    page.locator("#prompts tbody tr").last.click()
    expect(page.locator("#payout-note")).to_contain_text("Every response is masked")


def test_a_scorer_that_fails_costs_a_scored_file_only_dsdr(report, server):
    page = report(VERSION_1, url=f"{server.url}/nowhere")
    assert [row[-1] for row in table(page, "payouts")] == ["–"] * 4
    expect(page.locator("footer")).to_contain_text("DSDR was worked out for only 0 groups")


def test_a_file_scored_without_its_text_shows_its_answers(report, score, write, tmp_path):
    score(write("run.jsonl", RUN[:1]), "--no-text", "--out", tmp_path / "scored.jsonl")
    page = report(tmp_path / "scored.jsonl")
    assert table(page, "prompts")[0][0] == "steady-1"
    assert [row[2] for row in table(page, "payouts")] == ["2*3", "1+5", "7", "7"]


def test_hostile_text_stays_text(report, write):
    row = {"id": HOSTILE, "split": HOSTILE, "prompt": HOSTILE, "reference": HOSTILE}
    row["responses"] = [HOSTILE, "\\boxed{<b onclick=alert(1)>x</b>}"]
    row["extra_rewards"] = {HOSTILE: [1, 1]}
    path = write("<img src=x>.jsonl", [row, row | {"split": "__proto__", HOSTILE: 1}])
    page = report(path, "--partitioner", "answer", "--title", HOSTILE)
    for place in ("h1", "#problem pre", ".response pre"):
        assert page.locator(place).first.text_content() == HOSTILE
    assert "<b onclick=alert(1)>x</b>" in page.locator("#payouts").inner_text()
    assert page.title() != "owned" and page.locator("img, [onclick], [onerror]").count() == 0


def test_the_policy_refuses_any_other_script_or_request(report, server):
    page = report(VERSION_1, "--dsdr", "none")
    assert (
        page.evaluate("url => fetch(url, {mode: 'no-cors'}).then(() => 'sent', () => 'refused')", server.url)
        == "refused"
    )
    assert "TrustedHTML" in page.evaluate(
        "() => { try { document.body.innerHTML = '<b>' } catch (e) { return e.message } }"
    )
    assert any("Content Security Policy" in trouble for trouble in report.troubles)
    report.troubles.clear()


def test_a_file_with_no_steps_references_or_clusters_still_has_a_page(report, write):
    page = report(write("a.jsonl", [{"responses": ["a", "b"]}]), "--method", "grpo", "--partitioner", "none")
    expect(page.locator("#headline")).to_contain_text("No group could be judged. There are no clusters")
    expect(page.locator(".caution").first).to_contain_text("1 group could not be judged")
    assert "NaN" not in page.locator("main").inner_text()


def test_any_group_of_a_large_file_can_be_reached_and_long_texts_keep_their_ends(report, write):
    line = json.loads(VERSION_1.read_text().splitlines()[0])
    texts = [[f"Start {number} {'x' * 3000} end {number}"] * 4 for number in range(300)]
    path = write(
        "a.jsonl", [line | {"prompt": f"Problem {at}.", "responses": own} for at, own in enumerate(texts)]
    )
    page = report(path, "--dsdr", "none", "--text-megabytes", "2")
    assert page.locator("script[data-first]").count() > 2
    expect(page.locator("#shown")).to_have_text("1–8 of 300")
    for number in (299, 150):
        page.get_by_role("searchbox").fill(f"Problem {number}.")
        page.locator("#prompts tbody tr").click()
        expect(page.locator(".response pre").first).to_contain_text(f"end {number}")
    text = page.locator(".response pre").first.text_content()
    assert text.startswith("Start 150") and "characters left out" in text and len(text) < 1750


def test_prompts_that_are_seen_once_are_ranked_by_what_is_left(report, write):
    rows = [group("wide", 1, "2*3", "1+5"), group("narrow", 2, "6", "6")]
    page = report(write("run.jsonl", rows), "--partitioner", "answer", "--dsdr", "none")
    assert [row[:3] for row in table(page, "prompts")] == [["narrow", "1", "2"], ["wide", "1", "1"]]
    page.get_by_role("button", name="Effective strategies").click()
    assert [row[0] for row in table(page, "prompts")] == ["wide", "narrow"]


def test_a_chat_that_verl_flattened_is_labelled_by_its_question():
    assert question("system\nBe brief.\nuser\nWhat is\n1?\nassistant\n<think>\n") == "What is 1?"


def test_only_the_longest_texts_are_cut():
    assert longest_kept([300, 5000, 1000], 6300) is None
    assert longest_kept([300, 5000, 1000], 3300) == 2000


def test_a_long_preamble_that_every_prompt_has_is_left_out_of_labels():
    labels, preamble = Labels(), "You are a careful assistant. " * 20
    for asked in ("What is 1?", "Why is 2?"):
        labels.see(preamble + asked)
    assert labels.of(preamble + "Why is 2?") == "… Why is 2?"
