import random

import pytest
from playwright.sync_api import expect

from tests.support.reports import (
    HOSTILE,
    changed,
    hostile_report,
    mixed_report,
    mixed_results,
    replay_report,
    simulated,
    simulation_results,
    turn,
)
from turnproof.report import replay, simulations

pytestmark = pytest.mark.browser

BASELINE = {
    "path": "old/report.json",
    "compared_turns": 5,
    "newly_degraded_turns": 1,
    "still_degraded_turns": 0,
    "improved_turns": 0,
    "worse_dialogs_percent": 33.3,
    "better_dialogs_percent": 0.0,
    "difference": 20.0,
    "interval": [-5.0, 45.0],
    "p_value": 0.25,
    "reproducibility": {"identical_turns_percent": 60.0, "largest_metric_change": 0.04, "tolerance": 0.05},
}


@pytest.fixture
def open_replay(tmp_path, open_page):
    def open_replay(report, **options):
        replay.write_reports(report, tmp_path)
        return open_page((tmp_path / "report.html").as_uri(), **options)

    return open_replay


@pytest.fixture
def open_simulations(tmp_path, open_page):
    def open_simulations(results, dialogs):
        simulations.write_reports(results, dialogs, tmp_path)
        return open_page((tmp_path / "report.html").as_uri())

    return open_simulations


def test_conclusion_first_then_dialogs_worst_first(open_replay):
    page = open_replay(mixed_report(baseline=BASELINE, notes=["The server rejected seed."]))
    expect(page.locator("h1")).to_have_text("Regression")
    expect(page.locator(".conclusion")).to_contain_text("The server rejected seed.")
    expect(page.get_by_text("95% interval −5.0 to +45.0")).to_be_visible()
    expect(page.locator(".threshold")).to_have_text(["turn 0.80", "dialog 0.85"])
    expect(page.locator(".dialog-id")).to_have_text(["refund", "broken", "sound"])
    expect(page.get_by_text("Timed out after 60 s")).to_be_visible()


def test_reasons_are_marked_in_the_right_place_after_an_emoji(open_replay):
    expect(open_replay(mixed_report()).locator("mark")).to_have_text(["3 дня", "30 дней"])


def test_filters_search_and_causes(open_replay):
    page = open_replay(mixed_report())
    page.get_by_role("button", name="Same meaning").click()
    expect(page.locator("del")).to_have_text(["It ships"])
    expect(page.locator("ins")).to_have_text(["We ship it"])
    page.get_by_role("button", name="A number changed").click()
    expect(page.locator(".dialog-id")).to_have_text(["refund"])
    page.get_by_role("button", name="Show 1 more turn").click()
    expect(page.locator(".turn")).to_have_count(2)
    page.get_by_label("Cause").select_option("")
    expect(page.locator(".dialog-id")).to_have_count(3)
    page.get_by_role("searchbox").fill("ВЕРНЕМ за")
    expect(page.locator(".dialog-id")).to_have_text(["refund"])
    page.get_by_role("searchbox").fill("(.*")
    expect(page.get_by_text("Nothing matches")).to_be_visible()


def test_what_is_left_unmarked_is_common_to_both_answers(open_replay):
    rng = random.Random(1)
    texts = [" ".join(rng.choices("абвгд", k=rng.randint(1, 12))) for _ in range(60)]
    page = open_replay(replay_report({"d": [turn(n, texts[n], texts[n + 30]) for n in range(30)]}))
    bubbles = page.locator(".pair .bubble")
    expect(bubbles).to_have_text([texts[n + shift] for n in range(30) for shift in (0, 30)])
    kept = bubbles.evaluate_all(
        "all => all.map(b => [...b.childNodes].map(node => node.data ?? '').join(' '))"
    )
    assert [text.split() for text in kept[::2]] == [text.split() for text in kept[1::2]]
    assert sum(len(text.split()) for text in kept) > 100


def test_a_change_at_the_end_of_a_long_answer_is_found(open_replay):
    long = "Длинный ответ, слово за словом. " * 1600
    page = open_replay(replay_report({"d": [turn(1, f"Да. {long}Конец", f"Нет. {long}Финал")]}))
    expect(page.locator("ins")).to_have_text(["Нет", "Финал"])


def test_a_large_report_is_drawn_a_page_at_a_time(open_replay):
    page = open_replay(replay_report({f"d{n}": [changed(1, "1", "2", "1", "2")] for n in range(500)}))
    expect(page.locator(".dialog")).to_have_count(20)
    page.get_by_role("button", name="Show more (480 left)").click()
    expect(page.locator(".dialog")).to_have_count(40)


def test_russian_dark_and_narrow(open_replay):
    options = {"locale": "ru-RU", "color_scheme": "dark", "viewport": {"width": 360, "height": 700}}
    page = open_replay(mixed_report(baseline=BASELINE), **options)
    expect(page.locator("h1")).to_have_text("Регрессия")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 16, 21)")
    page.get_by_role("button", name="EN", exact=True).click()
    page.get_by_label("Light or dark theme").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 247, 249)")


def test_hostile_text_in_a_replay_stays_text(open_replay):
    page = open_replay(hostile_report())
    assert page.locator(".client .bubble").first.text_content() == HOSTILE
    assert page.locator("img, a").count() == 0


def test_simulations_show_calls_and_evidence(open_simulations):
    page = open_simulations(*mixed_results())
    expect(page.locator("h1")).to_have_text("Failed")
    expect(page.locator(".simulation > summary .dialog-id")).to_have_text(["cancel", "move", "status"])
    failed = page.locator(".attempt").first
    expect(failed.locator("mark.bad")).to_have_text("Отменить нельзя.")
    expect(failed.locator(".call.noted")).to_contain_text('{"status": "cancelled"}')
    page.get_by_role("searchbox").fill("НЕЛЬЗЯ")
    expect(page.locator(".attempt .dialog-id")).to_have_text(["cancel-2"])


def test_hostile_text_in_a_simulation_stays_text(open_simulations):
    page = open_simulations(
        *simulation_results({"x": [simulated(HOSTILE, "failed", HOSTILE, reason=HOSTILE)]})
    )
    page.get_by_text("The arbiter's prompt and reply").click()
    assert page.locator(".agent .bubble").text_content() == HOSTILE
    assert page.locator("img, a").count() == 0
