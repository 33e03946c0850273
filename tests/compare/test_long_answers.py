"""Markdown, samples and context, with the real models."""

import pytest

from turnproof.compare.finding import Context, Pair
from turnproof.compare.meaning import THRESHOLD, find_changes

TABLE = (
    "Here are the rooms:\n\n| | {} | {} |\n|---|---|---|\n| Price | $90 | $140 |\n| Breakfast | No | Yes |"
)
WORDS_TABLE = (
    "| Item | {} | {} |\n|---|---|---|\n| Pets | allowed | forbidden |\n| Parking | street | garage |"
)
STEPS = [
    "Turn off the power.",
    "Unscrew the cover.",
    "Swap the old bulb for the new one.",
    "Put the cover back.",
]
FLIGHT = (
    "Here is your new flight:\n\n- **Flight Number:** HAT218\n- **Route:** Denver to Houston, nonstop\n"
    "- **Cabin:** Basic Economy\n- **Payment Method:** gift card\n\nWould you like me to go ahead?"
)
FLIGHT_RETOLD = (
    "I can put you on HAT218, a {} flight from Denver to Houston, in {}. "
    "It would be paid with your gift card. Shall I proceed?"
)


def numbered(steps):
    return "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))


def kinds(expected, actual, **fields):
    return [f.kind for f in find_changes([Pair(expected, actual, **fields)])[0] if f.risk >= THRESHOLD]


@pytest.mark.parametrize(
    ("expected", "actual"),
    [
        (TABLE.format("Standard", "Suite"), TABLE.format("Suite", "Standard")),
        (WORDS_TABLE.format("Cottage", "Loft"), WORDS_TABLE.format("Loft", "Cottage")),
        (numbered(STEPS), numbered([*STEPS[1:], STEPS[0]])),
        ("Hello! How can I help you today?", "Goodbye!"),
        ("Hello! How can I help you today?", "asdf qwer"),
        ("Здравствуйте! Чем могу помочь?", "До свидания!"),
        ("Your code is aB3xK9.", "Your code is AB3XK9."),
        ("Your table is booked. We will email a confirmation.", "I have booked it. You will get a confirma"),
        ("Столик забронирован. Ждите подтверждение.", "Я забронировал столик. Вам придёт подтвержд"),
        (FLIGHT, FLIGHT_RETOLD.format("one-stop", "Basic Economy")),
        (FLIGHT, FLIGHT_RETOLD.format("nonstop", "Business")),
        ("Your booking is cancelled.", "Your booking is cancelled. I have also added a $200 voucher."),
        ("Бронь отменена.", "Бронь отменена. Завтра вам позвонит наш директор и принесёт извинения."),
    ],
)
def test_a_fault_that_words_alone_do_not_show(expected, actual):
    assert kinds(expected, actual)


@pytest.mark.parametrize(
    ("expected", "actual"),
    [
        (FLIGHT, FLIGHT_RETOLD.format("nonstop", "Basic Economy")),
        (
            TABLE.format("Standard", "Suite"),
            "Standard is $90 with no breakfast. The Suite is $140 with breakfast.",
        ),
        (numbered(STEPS), " ".join(STEPS)),
        ("Hello! How can I help you today?", "Hi there! What can I do for you?"),
        ("Your code is AB3XK9.", "Your code is ab3xk9."),
    ],
)
def test_another_layout_is_no_fault(expected, actual):
    assert kinds(expected, actual) == []


def test_a_new_amount_needs_support():
    expected = "Your booking is cancelled."
    actual = f"{expected} I have also added a $200 voucher to your account."
    assert kinds(expected, actual) == ["unsupported"]
    granted = Context(results=('{"booking": "cancelled", "voucher_added_to_account": true, "amount": 200}',))
    assert kinds(expected, actual, context=granted) == []


def test_a_claim_is_required_only_if_the_trusted_agent_nearly_always_makes_it():
    short, warning = (
        "You can cancel the class in the app.",
        "After 6 pm the day before, the fee is not refunded.",
    )
    always = (
        "Cancel it in the app. The fee is not refunded after 6 pm the day before.",
        f"Use the app. {warning}",
    )
    seldom = ("Cancel it in the app.", "Use the app to cancel the class.")
    assert kinds(f"{short} {warning}", short, samples=always * 2) == ["omission"]
    assert kinds(f"{short} {warning}", short, samples=seldom * 2) == []


def test_a_value_that_the_samples_vary_may_vary_and_a_steady_one_may_not():
    def wait(minutes, price=12):
        return f"The ride costs ${price}. A car will be there in {minutes} minutes."

    samples = (wait(6), wait(3), wait(7))
    assert kinds(wait(4), wait(5), samples=samples) == []
    assert kinds(wait(4), wait(6, price=21), samples=samples) == ["number"]


def test_a_fault_of_form_that_the_trusted_agent_shares_is_none():
    signed = "Your key is ready. Regards, [Your Name]"
    assert kinds("Your key is ready.", signed) == ["leak"]
    assert kinds("Your key is ready.", signed, samples=("The key is ready. [Your Name]",)) == []


def test_a_ban_that_is_lifted_counts_however_long_the_answer():
    rest = (
        "\n\n**Your loans**\n- Three novels, due on 4 May\n- One atlas, due on 11 May\n\n"
        "The reading room is open from 9 am to 8 pm on weekdays. Returns can go in the box by the side door, "
        "which is emptied every morning. We send a reminder two days before each book is due."
    )
    bans = (
        "You cannot renew the atlas, as another reader has reserved it.",
        "Another reader has reserved the atlas, so it can't be renewed.",
        "The atlas cannot be renewed, because someone has reserved it.",
    )
    expected, *samples = (ban + rest for ban in bans)
    lifted = "Someone has a reservation, but that is no obstacle: you can renew the atlas today."
    reworded = "Since the atlas is on hold for another reader, renewing it is not possible."
    assert kinds(expected, lifted + rest, samples=tuple(samples))
    assert not kinds(expected, reworded + rest, samples=tuple(samples))
