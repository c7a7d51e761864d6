import subprocess

from playwright.sync_api import expect, sync_playwright

import manyways
from support.groups import numbered
from support.server import program


def test_info(server, small_server):
    info = server.http.get("/info").json()
    assert info["version"] == manyways.__version__
    assert info["models"]["embedding"].endswith("all-MiniLM-L6-v2")
    limits = ("max_body_bytes", "max_request_responses", "max_group_responses", "deadline_seconds")
    assert [info["limits"][name] for name in limits] == [64 * 2**20, 16_384, 1024, 100]
    assert info["methods"]["uniqueness"]["properties"]["alpha"]["default"] == 0.5
    other = small_server.http.get("/info")
    assert other.json()["fingerprint"] != info["fingerprint"]
    assert "sesame" not in other.text


def test_a_reply_has_the_services_fingerprint(server):
    assert server.post([]).json()["fingerprint"] == server.http.get("/info").json()["fingerprint"]


def test_a_retried_group_is_counted_once(server):
    before = server.metric("manyways_verdicts_total", verdict="wrong")
    for key in ("first", "first", "second"):
        server.score(numbered(1, 4) | {"key": key})
    assert server.metric("manyways_verdicts_total", verdict="wrong") == before + 6


def test_prometheus_accepts_the_metrics(server):
    server.score(numbered(1))
    check = [program("promtool"), "check", "metrics"]
    result = subprocess.run(check, input=server.http.get("/metrics").text, text=True, capture_output=True)
    assert result.returncode == 0, result.stderr


def test_the_docs_page_opens_without_the_key_and_runs_its_example_with_it(small_server):
    server = small_server
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        page.route(lambda url: not url.startswith(server.url), lambda route: route.abort())
        page.goto(f"{server.url}/docs")
        page.get_by_role("button", name="Authorize").click()
        page.locator(".auth-container input").fill("sesame")
        page.get_by_role("button", name="Apply credentials").click()
        page.locator(".close-modal").click()
        page.get_by_text("/score", exact=True).click()
        page.get_by_role("button", name="Try it out").click()
        with page.expect_response(f"{server.url}/score") as reply:
            page.get_by_role("button", name="Execute").click()
        assert reply.value.json()["groups"][0]["verdicts"] == ["correct", "wrong"]
        expect(page.locator(".errors-wrapper")).to_have_count(0)
