import json

import pytest

from tests.support.replays import exchange, write_chats
from turnproof import InputError, compare_logs, compare_turns, exit_code


@pytest.fixture
def compare(tmp_path):
    def run(old, new, *varies):
        logs = write_chats(tmp_path / "gt.jsonl", old), write_chats(tmp_path / "new.jsonl", new)
        return compare_logs(*logs, varies=varies)

    return run


def send(**arguments):
    return exchange("Send it", "Sent.", ("send", arguments))


def said(text, **marks):
    return exchange("Well?", text, **marks)


@pytest.mark.parametrize(
    "pattern", [".*", ".+", r"\w+", r"\S+", r"[\s\S]*", "[a-z]+", "[а-яё ]+", r"^\S+$", "."]
)
def test_a_pattern_that_frees_nearly_any_text_is_refused_wherever_it_is_given(compare, pattern):
    for attempt in (
        lambda: compare(send(to="alice"), send(to="mallory"), pattern),
        lambda: compare(said("Yes.", varies=[pattern]), said("No.")),
        lambda: compare_turns("Yes.", "No.", varies=pattern),
    ):
        with pytest.raises(InputError, match="frees nearly any text"):
            attempt()


def test_a_pattern_that_frees_nearly_all_of_this_reference_is_refused(compare):
    letter = said("Dear customer, your parcel has left the warehouse and is on its way.")
    with pytest.raises(InputError, match="frees 100%"):
        compare(letter, said("Dear customer, go away."), "Dear.*")


@pytest.mark.parametrize(
    ("pattern", "old", "new"),
    [
        (r"T-\d+", "T-1", "T-22"),
        (r"\d+", "4471", "98"),
        (r"[0-9a-f]{8}-[0-9a-f-]{27}", *(f"{n}ee4567e-e89b-12d3-a456-426614174000" for n in (1, 2))),
        (r"[A-Z0-9]{6}", "QX7P2M", "ZZ91KD"),
        (r"https://\S+", "https://shop.example/a", "https://shop.example/b"),
        (r"\$\d+", "$40", "$4000"),
        (r"\d+ руб\w*", "300 рублей", "900 рублей"),
    ],
)
def test_a_pattern_for_a_value_frees_it_and_the_report_says_so(compare, pattern, old, new):
    report = compare(said(f"Here it is: {old}"), said(f"Here it is: {new}"), pattern)
    note = f"In `varies`, {pattern} freed 1 turn: “{old}” → “{new}”"
    assert (exit_code(report), report["notes"]) == (0, [note])


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        (said("Order 17 costs $40."), said("Order 18 costs $40."), 0),
        (said("Order 17 costs $40."), said("Order 18 costs $4000."), 1),
        (said("Заказ 17 стоит 1 500 руб."), said("Заказ 18 стоит 9 500 руб."), 1),
        (said("Your discount is 5%."), said("Your discount is 50%."), 1),
        (send(order=17, amount=40), send(order=18, amount=40), 0),
        (send(order=17, amount=40), send(order=18, amount=4000), 1),
    ],
)
def test_digits_alone_free_no_amount(compare, old, new, code):
    assert exit_code(compare(old, new, r"\d+")) == code
    assert exit_code(compare([*old[:-1], old[-1] | {"varies": [r"\d+"]}], new)) == code


@pytest.mark.parametrize("pattern", [r"(?<=\$)\d+", r"\$\d+"])
def test_a_pattern_that_names_the_currency_frees_the_amount(compare, pattern):
    assert exit_code(compare(said("It costs $40.", varies=[pattern]), said("It costs $4000."))) == 0


@pytest.mark.parametrize("blank", [None, "", " ", [], {}])
def test_a_varying_value_must_not_become_blank(compare, blank):
    assert exit_code(compare(send(to="alice"), send(to=blank), "to")) == 1
    assert exit_code(compare(said('{"id": "a1"}'), said(json.dumps({"id": blank})), "id")) == 1


def test_freed_arguments_and_idle_entries_are_named(compare):
    report = compare(send(to="alice"), send(to="mallory"), "to", "reqest_id", r"T-\d+")
    assert report["summary"] == "The answers differ from the reference only where `varies` allows it."
    assert report["notes"][:2] == [
        "In `varies`, to freed 1 turn: “alice” → “mallory”",
        r"In `varies`, these free nothing in the reference: reqest_id, T-\d+",
    ]
