"""Large logs, a long dialog and a long answer, against an instant agent."""

import time
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from benchmarks import corpus
from benchmarks.replay import replay, reported_turns
from benchmarks.scripted import Scripted, changed_answers, same_answers
from benchmarks.table import Row, duration
from benchmarks.timing import require
from tests.support.browser import launch

SMALL, LARGE = 10_000, 100_000
MOST_MEGABYTES = 500
MOST_BROWSER_SECONDS = 5
#: Of the large log's answers, this share is reworded and as many again are wrong.
CHANGED = 0.002


def measure(bench):
    small, large = (
        corpus.write_log(bench.folder / f"{n}.jsonl", corpus.questions(n)) for n in (SMALL, LARGE)
    )
    yield from _unchanged(small, large)
    yield _changed(bench.folder, large)
    yield from _report_in_chromium(large.with_suffix("") / "report.html")
    yield from _long_dialog(bench.folder)
    yield from _long_answer(bench.folder)


def _unchanged(small, large):
    with Scripted(same_answers) as agent:
        few = agent.expecting(SMALL, lambda: replay(small, agent))()
        many = agent.expecting(LARGE, lambda: replay(large, agent))()
    growth = many.seconds / LARGE / (few.seconds / SMALL)
    result = f"{many.seconds / LARGE * 1000:.2f} ms a turn, {growth:.2f} of that at {SMALL:,}"
    job = f"Replay {LARGE:,} unchanged turns ({large.stat().st_size / 1e6:.0f} MB of log)"
    yield Row(job, duration(many), f"{SMALL:,} turns: {duration(few)}", result, "at most 1", growth <= 1)
    sizes = f"{many.megabytes:.0f} MB", f"{SMALL:,} turns: {few.megabytes:.0f} MB"
    yield Row(
        "The same, peak memory", *sizes, "", f"under {MOST_MEGABYTES} MB", many.megabytes < MOST_MEGABYTES
    )


def _changed(folder, large):
    """The models' share of the memory is what the scoring process takes for a few answers."""
    with Scripted(changed_answers(reworded=1)) as agent:
        log = corpus.write_log(folder / "few.jsonl", corpus.questions(10))
        few = replay(log, agent, "--no-cache", codes=(0, 1))
    with Scripted(changed_answers(reworded=CHANGED, wrong=CHANGED)) as agent:
        many = replay(large, agent, codes=(1,))
    turns = reported_turns(large)
    require(len(turns) == LARGE, f"The report has {len(turns)} turns.")
    changed = sum(turn["verdict"] != "identical" for turn in turns)
    models = few.megabytes - few.own_megabytes
    beyond = many.megabytes - models
    return Row(
        f"The same with {changed} changed answers",
        f"{duration(many)}, {many.megabytes:.0f} MB",
        f"the models: {models:.0f} MB",
        f"{beyond:.0f} MB beyond the models",
        f"under {MOST_MEGABYTES} MB",
        beyond < MOST_MEGABYTES,
    )


def _report_in_chromium(report):
    rows, patiently = [], {"timeout": 120_000}

    @contextmanager
    def step(job):
        started = time.perf_counter()
        yield
        seconds = time.perf_counter() - started
        target = f"under {MOST_BROWSER_SECONDS} s", seconds < MOST_BROWSER_SECONDS
        rows.append(Row(job, f"{seconds:.2f} s", "", "", *target))

    with sync_playwright() as playwright:
        page = launch(playwright).new_page(locale="en-US")
        page.set_default_timeout(**patiently)
        dialogs = page.locator(".dialog-id")
        with step(f"Open its report.html ({report.stat().st_size / 1e6:.0f} MB) in Chromium"):
            page.goto(report.as_uri())
            expect(dialogs.first).to_be_visible(**patiently)
        with step("Filter it by verdict"):
            page.get_by_role("button", name="Same meaning").click()
            expect(page.locator(".turn").first).to_have_attribute("data-verdict", "same", **patiently)
        page.get_by_role("button", name="All", exact=True).click()
        with step("Search it"):
            page.get_by_role("searchbox").fill(corpus.question(12_345, 1))
            expect(dialogs).to_have_text(["d12345"], **patiently)
    return rows


def _long_dialog(folder):
    log = corpus.write_log(folder / "long-dialog.jsonl", corpus.questions(200, turns_in_a_dialog=200))
    with Scripted(same_answers) as agent:
        for history in ("recorded", "live"):
            timing = replay(log, agent, "--history", history)
            identical = sum(turn["verdict"] == "identical" for turn in reported_turns(log))
            job = f"A dialog of 200 turns, {history} history"
            yield Row(job, duration(timing), "", f"{identical} identical", "all", identical == 200)


def _long_answer(folder):
    asked = f"{corpus.question(0, 1)} {corpus.IN_FULL}"
    log = corpus.write_log(folder / "long-answer.jsonl", [[asked]])
    changes = {
        "its last number changed": (changed_answers(wrong=1), "degraded"),
        "every sentence reworded": (changed_answers(reworded=1), "same"),
    }
    for change, (handler, right) in changes.items():
        with Scripted(handler) as agent:
            timing = replay(log, agent, "--no-cache", codes=(0, 1))
        (turn,) = reported_turns(log)
        job = f"An answer of {len(turn['actual'].encode()) / 1000:.0f} kB, {change}"
        cost = f"{duration(timing)}, {timing.megabytes:.0f} MB"
        yield Row(job, cost, "", turn["verdict"], right, turn["verdict"] == right)
