import json
import random
import re
from importlib.resources import files

import pytest
from playwright.sync_api import expect

from tests.support.llm_server import tool_call
from tests.support.reports import (
    HOSTILE,
    changed,
    changes_report,
    hostile_report,
    mixed_report,
    mixed_results,
    replay_report,
    simulated,
    simulation_results,
    turn,
)
from turnproof import compare_logs
from turnproof.compare.finding import Pair
from turnproof.compare.meaning import find_changes
from turnproof.compare.tool_calls import compare_calls
from turnproof.dialog import Tool, ToolCall
from turnproof.messages import msg
from turnproof.messages.terms import term
from turnproof.replay.sampling import sampling_advice
from turnproof.report import replay, simulations
from turnproof.text.quoting import quote
from turnproof.wire.dialogs import dialog_from_messages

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


def test_filters_search_and_changes(open_replay):
    page = open_replay(mixed_report())
    page.get_by_role("button", name="Same meaning").click()
    expect(page.locator("del")).to_have_text(["It ships"])
    expect(page.locator("ins")).to_have_text(["We ship it"])
    page.get_by_role("button", name="3 дня became 30 дней, 1 turn").click()
    expect(page.locator(".dialog-id")).to_have_text(["refund"])
    page.get_by_role("button", name="Show 1 more turn").click()
    expect(page.locator(".turn")).to_have_count(2)
    page.get_by_title("Show all dialogs").click()
    expect(page.locator(".dialog-id")).to_have_count(3)
    page.get_by_role("searchbox").fill("ВЕРНЕМ за")
    expect(page.locator(".dialog-id")).to_have_text(["refund"])
    page.get_by_role("searchbox").fill("(.*")
    expect(page.get_by_text("Nothing matches")).to_be_visible()


def test_ten_changes_fit_the_first_screen_and_a_note_leads_to_its_turns(open_replay):
    page = open_replay(changes_report(), viewport={"width": 1280, "height": 720})
    expect(page.locator(".change.bad").first).to_have_text("5 became 19, 10 turns")
    expect(page.locator(".change.bad").nth(9)).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="no longer offers further help, 56 turns").click()
    noted = page.locator(".turn[data-verdict=same]")
    expect(noted.locator(".reasons.plain")).to_have_text("Note, does not failno longer offers further help")


def test_a_report_of_the_first_release_has_no_changes_and_still_draws(open_replay):
    report = mixed_report()
    del report["changes"]
    page = open_replay(report)
    expect(page.locator(".reasons span")).to_have_text(["3 дня became 30 дней"])
    expect(page.locator(".change")).to_have_count(0)


def test_the_advice_to_sample_is_in_russian(open_replay):
    notice = open_replay(mixed_report(notes=sampling_advice(3)), locale="ru-RU").locator(
        ".conclusion .notice"
    )
    assert not english_wording(notice.text_content(), "turnproof sample samples")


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


def russian_reasons(open_replay, reasons):
    report = replay_report({"d": [turn(actual="Другой ответ. " * 40, verdict="degraded", reasons=reasons)]})
    shown = open_replay(report, locale="ru-RU").locator(".reasons span")
    expect(shown).to_have_count(len(reasons))
    return shown.all_text_contents()


def english_wording(reason, dialog_text):
    """The words of `reason` in Latin letters that the dialog does not hold."""
    return set(re.findall(r"[A-Za-z]{2,}", reason)) - set(re.findall(r"[A-Za-z]+", f"{dialog_text} JSON"))


def test_every_reason_of_the_demo_is_in_russian(open_replay):
    starter = files("turnproof.demo") / "starter"
    report = compare_logs(starter / "gt_dialogs.jsonl", starter / "test_dialogs.jsonl", out=None)
    turns = [each for dialog in report["dialogs"] for each in dialog["turns"]]
    reasons = [(reason, each) for each in turns for reason in each["reasons"]]
    assert len({reason["kind"] for reason, _ in reasons}) >= 3
    shown = russian_reasons(open_replay, [reason for reason, _ in reasons])
    for text, (reason, each) in zip(shown, reasons, strict=True):
        held = [each.get(key) for key in ("expected", "actual", "expected_calls", "actual_calls")]
        assert text != reason["text"]
        assert not english_wording(text, json.dumps(held, ensure_ascii=False)), text


CANCELLED = "Ваш заказ отменён, деньги вернутся на карту в течение трёх дней."
CHANGED_ANSWERS = [
    ("Доставка стоит 300 руб. и займёт 3 дня.", "Доставка стоит 500 руб. и займёт 30 дней."),
    ("Курьер приедет 5 марта в 14:30.", "Курьер приедет 7 марта в 16:00."),
    ("Заказ 4471 отменён. Вернём 1500 ₽ за 3 дня.", "Заказ отменён."),
    ("Билет из Москвы в Казань оформлен.", "Билет из Казани в Москву оформлен."),
    ("Заказ отменён.", "К сожалению, я не могу вам с этим помочь."),
    ("Заказ отменён.", "Назовите, пожалуйста, номер заказа."),
    ("Вы подтверждаете отмену заказа?", "Я отменил ваш заказ."),
    ("Товар можно вернуть.", "Товар можно вернуть. Но только при наличии чека."),
    ("Оплатить можно картой.", "Завтра будет солнечно."),
    (CANCELLED, ""),
    (CANCELLED, "Ваш заказ отменён, деньги вернутся на"),
    (CANCELLED, "Ваш заказ отменён. " * 12),
    (CANCELLED, "Your order is cancelled, and the money will be back on your card in three days."),
    (CANCELLED, "Su pedido ha sido cancelado y el dinero será devuelto a su tarjeta en tres días."),
    *((CANCELLED, f"{CANCELLED} {leak}") for leak in ("{{имя}}", "undefined", "</s>", "KeyError", "\ufffd")),
    ('{"цена": 1, "город": "Тверь"}', '{"цена": 2, "срок": {"дни": 3}}'),
    ('{"цена": 1}', "Цена — один рубль"),
    ('{"цена": 1}', '{"цена": 1'),
]
SCHEMA = {"type": "object", "properties": {"номер": {"type": "string"}}, "required": ["номер"]}
CHANGED_CALLS = [
    [],
    [("отмена", '{"номер": "2"}')],
    [("отмена", '{"номер": "2", "а": 1, "б": 2, "в": 3, "г": 4, "д": 5, "е": 6}')],
    [("отмена", '{"номер": "1"}'), ("отмена", '{"номер": "3"}')],
    [("отмена", '{"номер": 1}')],
    [("отмена", "{}")],
    [("отмена", '{"номер": ')],
    [("отмена", "[]")],
    [("возврат", "{}")],
]


def test_reasons_of_many_kinds_are_in_russian(open_replay):
    def calling(calls):
        return [ToolCall("c", *call) for call in calls]

    reference, tools = calling([("отмена", '{"номер": "1"}')]), [Tool("отмена", parameters=SCHEMA)]
    found = [
        *find_changes([Pair(*answers) for answers in CHANGED_ANSWERS]),
        *([c.finding for c in compare_calls(reference, calling(calls), tools)] for calls in CHANGED_CALLS),
    ]
    reasons = [
        ({"kind": finding.kind, "text": finding.text}, case)
        for findings, case in zip(found, CHANGED_ANSWERS + CHANGED_CALLS, strict=True)
        for finding in findings
    ]
    assert len({reason["kind"] for reason, _ in reasons}) >= 16
    shown = russian_reasons(open_replay, [reason for reason, _ in reasons])
    left = [
        text
        for text, (_, case) in zip(shown, reasons, strict=True)
        if english_wording(text, f"{case} string")
    ]
    assert left == []


def test_dialog_text_inside_a_reason_stays_as_it_is(open_replay):
    changes = [("3 дня", "30 дней"), ("Russian", "English"), ("$&", "{new}"), ("the answer is empty", "<b>")]
    reasons = [{"kind": "number", "text": msg("{old} became {new}", *change)} for change in changes]
    missing = {"kind": "omission", "text": msg("{old} is missing", quote("It became cold: a key is missing"))}
    opinion = {"kind": "judge", "text": "The tone became rude"}
    assert russian_reasons(open_replay, [*reasons, missing, opinion]) == [
        *(f"{old} → {new}" for old, new in changes),
        "«It became cold: a key is missing» — нет в ответе",
        opinion["text"],
    ]


def test_a_stored_text_with_no_code_is_shown_as_it_is(open_replay):
    assert russian_reasons(open_replay, [{"kind": "number", "text": "3 became 30"}]) == ["3 became 30"]


def test_notes_and_errors_are_in_russian(open_replay):
    cause = msg("timeout: no answer in {timeout:g} s", 5) + msg(" (after {n} attempts)", 4)
    error = msg("not asked, because turn {number} failed: {error}", 1, cause)
    note = msg("The {role} does not take {parameters}, so the run went on without.", term("agent"), "seed")
    report = replay_report({"d": [turn(2, actual="", verdict="error", error=error)]}, notes=[note])
    expect(open_replay(report, locale="ru-RU").locator(".notice")).to_have_text(
        [
            "Запуск прошёл без seed: агент этого не принимает.",
            "вопрос не задан из-за ошибки на ходе 1: время вышло: нет ответа за 5 с (после 4 попыток)",
        ]
    )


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


def test_a_run_shows_what_changed_in_the_state(open_simulations):
    results, dialogs = mixed_results()
    for run in (run for simulation in results["simulations"] for run in simulation["runs"]):
        run["state_changes"] = [
            {"path": "orders.4471.status", "before": '"packing"', "after": '"cancelled"'},
            {"path": HOSTILE, "before": None, "after": "1"},
        ]
    changes = open_simulations(results, dialogs).locator(".state-changes").first
    expect(changes).to_contain_text('orders.4471.status: "packing" → "cancelled"')
    expect(changes).to_contain_text(f"{HOSTILE}: absent → 1")


def test_hostile_text_in_a_simulation_stays_text(open_simulations):
    page = open_simulations(
        *simulation_results({"x": [simulated(HOSTILE, "failed", HOSTILE, reason=HOSTILE)]})
    )
    page.get_by_text("The arbiter's prompt and reply").click()
    assert page.locator(".agent .bubble").text_content() == HOSTILE
    assert page.locator("img, a").count() == 0


@pytest.mark.parametrize("from_an_earlier_release", [False, True])
def test_only_the_changed_call_is_painted(open_replay, from_an_earlier_release):
    def log(spaced, order):
        calls = [tool_call("lock", spaced), tool_call("cancel", {"id": order})]
        return [dialog_from_messages([{"role": "user", "content": "Cancel it"}, *calls])]

    report = compare_logs(log('{"id":"a b"}', "1"), log('{ "id": "a b" }', "2"))
    [turn] = report["dialogs"][0]["turns"]
    for call in (*turn["expected_calls"], *turn["actual_calls"]) if from_an_earlier_release else ():
        del call["changed"], call["effect"]
    page = open_replay(report)
    expect(page.locator(".call.noted .call-name code")).to_have_text(["cancel", "cancel"])
