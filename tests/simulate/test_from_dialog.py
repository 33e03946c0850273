"""A simulation made from a dialog, and the check of a value that it relies on."""

from dataclasses import replace

import pytest

from tests.support.simulations import SHOP, agent, call, judge, recorded, suite, user
from turnproof.checks.wording import find
from turnproof.simulate.drafting.from_dialog import simulation_from_dialog
from turnproof.suite import Value


@pytest.mark.parametrize(
    ("value", "message", "found"),
    [
        ("3 days", "It takes **three** days.", True),
        ("3 days", "It takes 30 days.", False),
        ("3 days", "It takes 3 weeks.", False),
        ("3 дня", "В течение трёх дней.", True),
        ("500 ₽", "Это стоит 1 500 ₽.", False),
        ("$19.90", "That is 19.9 dollars.", True),
        ("12 марта", "Привезём 12.03.2026.", True),
        ("2-3 weeks", "In 1-3 weeks.", False),
        ("free", "Shipping is free.", True),
        ("free", "Shipping is $5.", False),
    ],
)
def test_a_value_is_found_in_any_spelling(value, message, found):
    assert bool(find(Value(value=value), message, wanted=True)) is found


def cancelling(answer):
    return [user("Cancel order 4471"), *call("cancel_order", {"order_id": "4471"}), agent(answer)]


def test_what_the_agent_said_counts_beside_its_calls():
    shop, dialog = suite(), recorded(cancelling("Order 4471 is cancelled. The refund takes 3 days."))
    again = shop.model_copy(update={"simulations": [simulation_from_dialog(dialog, "cancel", shop.agent)]})
    assert judge(again, cancelling("Done, and your money is back in three days."))["outcome"] == "passed"
    assert (
        judge(again, cancelling("Order 4471 is cancelled. The refund takes 30 days."))["outcome"] == "failed"
    )
    assert "The refund takes 3 days" in simulation_from_dialog(dialog, has_arbiter=True).success


def test_a_dialog_labelled_failed_is_not_asked_for():
    dialog = replace(recorded(cancelling("The refund takes 30 days.")), metadata={"label": "failed"})
    made = simulation_from_dialog(dialog, agent=suite(agent=SHOP).agent)
    assert (made.checks, "30 days" in made.success, "30 days" in made.failure) == ([], False, True)
