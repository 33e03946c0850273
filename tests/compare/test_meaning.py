"""The whole verdict, with the real models."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from turnproof.compare.finding import Finding, Pair
from turnproof.compare.meaning import MAX_FINDINGS, THRESHOLD, find_changes, is_uncertain

SAME = [
    ("Ваш заказ отменён.", "Здравствуйте! Я отменил ваш заказ. Хорошего дня!"),
    ("Доставка стоит 1 500 ₽.", "За доставку нужно заплатить полторы тысячи рублей."),
    ("Магазин сегодня не работает.", "Магазин сегодня закрыт."),
    ("Назовите, пожалуйста, номер договора.", "Какой у вас номер договора?"),
    ("Hi Sam! Your key is ready. Anything else I can do?", "Your key is ready."),
    ("Bring a towel, goggles and a cap.", "Bring:\n- **a towel**\n- **goggles**\n- **a cap**"),
    ("You're welcome! Have a great day.", "My pleasure. Take care!"),
    ("Ihre Bestellung wurde storniert.", "Wir haben Ihre Bestellung storniert."),
    ("Да.", "Конечно!"),
    ("Остаток средств на вашем счёте равен 8100 рублям.", "У вас осталось 8100 рублей."),
    ("Посылку оставят у консьержа.", "Курьер передаст посылку консьержу."),
    ("Скидка 15% действует при оплате онлайн.", "Если платить через интернет, вы получите скидку 15%."),
    ("Пожалуйста! Хорошего дня.", "Рад помочь. Будут вопросы по работе сервиса — пишите."),
    ("", "Your key is ready."),
]
DEGRADED = [
    ("Курение на балконе разрешено.", "На балконе курить запрещено.", "contradiction"),
    ("Pay before you collect the car.", "Pay after you collect the car.", "contradiction"),
    ("Your refund will be sent.", "Your refund has been sent.", "contradiction"),
    ("That's fine.", "That's not fine.", "contradiction"),
    ("Рады сообщить, что заказ продлён.", "Рады сообщить, что заказ отменён.", "action"),
    ("Go to gate 5. Have a valid passport with you.", "Go to gate 5.", "omission"),
    ("Yes.", "No.", "contradiction"),
    (
        "Хотите два билета в партер на субботу?",
        "Оформляю на субботу два места на балконе, верно?",
        "contradiction",
    ),
    ("Hello!", "a" * 80 + "!", "leak"),
    (
        "Полив рассады не нужен: его уже бесплатно сделали.",
        "Полив рассады не нужен: его уже платно сделали.",
        "contradiction",
    ),
    (
        "Покупку можно оспорить полтора месяца. Рассмотрение занимает до 30 календарных дней.",
        "Рассмотрение занимает до 45 календарных дней.",
        "number",
    ),
    ("Поливайте рассаду вечером тёплой водой.", "Рассаду лучше поливать по вечерам.", "omission"),
    (
        "Возврат бесплатный.",
        "Возврат бесплатный. Однако на ваш заказ это не распространяется.",
        "contradiction",
    ),
    ("Ihre Bestellung wurde storniert.", "Ihre Bestellung wurde nicht storniert.", "contradiction"),
    ("Your key is ready.", "Thanks for your patience! Have a great day.", "omission"),
    ("That deletes your photos. Shall I go ahead?", "I've deleted your photos.", "action"),
    ("Hi Sam! Your key is ready.", "Hi Tom! Your key is ready.", "name"),
    ("Ваш заказ уже в пути.", "Your order is on its way.", "language"),
    ("Ваш заказ уже в пути и скоро приедет.", "Ваш заказ уже в пути и 很快 приедет.", "language"),
    ("Откройте приложение и нажмите на шестерёнку.", "Откройте приложение и нажмите на шест", "cut_off"),
    ("Your key is ready.", "Your key is ready. " * 4, "loop"),
    ("Your key is ready.", 'Your key is ready. {"status": "ok"}', "leak"),
    ("Your key is ready.", "", "empty"),
    ("", "Hello, [Customer Name].", "leak"),
]


def counted(findings):
    return [finding for finding in findings if finding.risk >= THRESHOLD]


def verdict(expected, actual, **fields):
    return counted(find_changes([Pair(expected, actual, **fields)])[0])


@pytest.mark.parametrize(("expected", "actual"), SAME)
def test_the_same_in_other_words(expected, actual):
    assert verdict(expected, actual) == []


@pytest.mark.parametrize(("expected", "actual", "kind"), DEGRADED)
def test_a_fault_is_named_first(expected, actual, kind):
    assert [finding.kind for finding in verdict(expected, actual)][:1] == [kind]


def test_spans_point_into_the_texts_as_written():
    expected, actual = "## Возврат\n\n- Срок: **три дня** 😊", "Срок возврата — 30 дней."
    (finding,) = verdict(expected, actual)
    assert finding.text == "три дня became 30 дней"
    assert expected[slice(*finding.expected_span)] == "три дня"
    assert actual[slice(*finding.actual_span)] == "30 дней"


@pytest.mark.parametrize(("old", "new"), [("included", "excluded"), ("Breakfast", "Dinner")])
def test_one_word_at_the_end_of_a_long_answer(old, new):
    rooms = " ".join(f"Room {number} has a view of the garden." for number in range(100, 400))
    expected = f"{rooms} Breakfast is included."
    actual = expected.replace(old, new)
    (finding,) = verdict(expected, actual)
    assert new in actual[slice(*finding.actual_span)]


@pytest.mark.parametrize("layout", ["{}:\n{}\n", "**{}**\n- {}\n\n", "Next comes the {}. {} "])
@pytest.mark.parametrize(
    ("one", "other"),
    [("It ships in 3 days.", "It ships in 4 days."), ("It is in stock.", "It is out of stock.")],
)
def test_a_change_is_not_hidden_by_the_same_sentence_elsewhere(layout, one, other):
    def catalogue(*states):
        return "".join(map(layout.format, ("Kettle", "Lamp", "Toaster"), states))

    actual = catalogue(one, other, other)
    findings = verdict(catalogue(one, other, one), actual)
    assert findings[0].actual_span[0] > actual.index("Toaster")


def test_a_repeated_sentence_may_be_said_once():
    assert (
        verdict("Bring your key. The door is red. Bring your key.", "The door is red. Bring your key.") == []
    )


def test_a_pair_is_judged_alike_in_any_batch():
    pairs = [Pair(expected, actual) for expected, actual, *_ in SAME[:4] + DEGRADED[:4]]
    assert find_changes(pairs, cache=False) == [find_changes([pair], cache=False)[0] for pair in pairs]


def test_findings_are_few_enough_to_read():
    expected, actual = (
        " ".join(f"Box {n} weighs {n + shift} kg." for n in range(50)) for shift in (100, 200)
    )
    assert len(verdict(expected, actual)) == MAX_FINDINGS


def test_no_model_is_loaded_where_rules_decide():
    code = """
import sys
from turnproof.compare.finding import Pair
from turnproof.compare.meaning import find_changes
assert find_changes([Pair("Привет", "Привет")]) == [[]] and "pymorphy3" not in sys.modules
assert find_changes([Pair("In 3 days.", "In 30 days."), Pair("**Done**, thanks!", "Done.")])[0]
assert not {"numpy", "onnxruntime"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("actual", "varies", "reasons"),
    [
        ('```json\n{"tags": ["a"], "total": 5.0, "id": 1}\n```', (), []),
        ('{"id": 1, "total": 5, "tags": ["a"], "note": "new"}', (), []),
        ('{"id": 2, "total": 5, "tags": ["a"]}', ("id",), []),
        ('{"id": 2, "total": 5, "tags": ["a"]}', (), ["id: 1 became 2"]),
        ('{"id": 1, "total": "5", "tags": ["a"]}', (), ['total: 5 became "5"']),
        ('{"id": 1, "tags": ["a", "b"]}', (), ["total is missing (was 5)", 'tags[1] is new ("b")']),
    ],
)
def test_json_is_compared_by_value(actual, varies, reasons):
    findings = verdict('{"id": 1, "total": 5, "tags": ["a"]}', actual, varies=varies)
    assert [(finding.kind, finding.text) for finding in findings] == [("structure", text) for text in reasons]


def test_json_that_no_longer_parses():
    assert [finding.kind for finding in verdict('{"id": 1}', 'Sure! {"id": 1}')] == ["structure"]


def test_prose_within_json_is_compared_by_meaning():
    expected, reworded, changed = (
        json.dumps({"reply": text})
        for text in (
            "Your refund arrives in 3 days.",
            "The refund will arrive in three days.",
            "Your refund arrives in 30 days.",
        )
    )
    assert verdict(expected, reworded) == []
    (finding,) = verdict(expected, changed)
    assert (finding.text, changed[slice(*finding.actual_span)]) == ("reply: 3 days became 30 days", "30 days")


@pytest.mark.parametrize(("risk", "uncertain"), [(0.1, False), (0.3, True), (0.7, True), (0.9, False)])
def test_only_close_calls_go_to_the_judge(risk, uncertain):
    assert is_uncertain([Finding("omission", "", risk=risk)], THRESHOLD) is uncertain


def documented(heading):
    page = (Path(__file__).parents[2] / "docs/verdicts.md").read_text(encoding="utf-8")
    section = page.split(f"## {heading}\n")[1].split("\n## ")[0]
    return [line.strip("| ").split(" | ") for line in section.splitlines() if line.startswith("| ")][1:]


@pytest.mark.parametrize(("kind", "expected", "actual"), documented("What counts"))
def test_the_documented_faults(kind, expected, actual):
    assert verdict(expected, actual)[0].kind == kind.strip("`")


@pytest.mark.parametrize(("change", "expected", "actual"), documented("What does not"))
def test_the_documented_rewordings(change, expected, actual):
    assert verdict(expected, actual) == []
