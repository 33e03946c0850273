import json
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from turnproof.agents import Request, connect, take_turn
from turnproof.connection import Connection
from turnproof.demo.releases import RELEASES, answer
from turnproof.demo.understanding import hear
from turnproof.demo.wording import recognise
from turnproof.dialog import Message, Tool
from turnproof.errors import InputError

TOOLS = [Tool(name) for name in ("order_status", "cancel_order", "reschedule_order")]


async def chat(*texts, endpoint="demo:v1", prompt=None, tools=(), results=None, hide_calls=False):
    """The agent's last answer, and every call that it made."""

    async def answer_call(call):
        result = results[call.name]
        return Message("tool", result if isinstance(result, str) else json.dumps(result))

    history, calls = [Message("system", prompt)] if prompt else [], []
    async with connect(Connection(endpoint=endpoint)) as client:
        for text in texts:
            history.append(Message("user", text))
            reply = await take_turn(client, Request(tuple(history), "chat", tools), answer_call)
            assert reply.error is None
            history += reply.messages[-1:] if hide_calls else reply.messages
            calls += [
                (c.name, *json.loads(c.arguments).values()) for m in reply.messages for c in m.tool_calls
            ]
    return reply.text, calls


def changes(calls):
    return [call for call in calls if call[0] != "order_status"]


@pytest.mark.parametrize(
    "texts",
    [
        ["Hi! I no longer need my order #4471, could you cancel it for me?", "Sure, go ahead"],
        ["cancel", "oh, it's 4471. thanks", "yes please cancel it, I don't need it"],
        ["I need to cancel order 4471", "Yes. When will I get my refund?"],
        ["I need to cancel order 4471", "Yes, no doubt about it"],
        ["Добрый день, хочу отказаться от заказа №4471", "ага"],
        ["Hi, I'd like to request a cancellation of my order.", "My order ID is 4471.", "That's correct"],
        ["Заказ 4471 больше не нужен", "да"],
        ["отмена заказа", "1234", "ой, 4471", "Да, отменяйте"],
    ],
)
async def test_cancels_however_the_customer_puts_it(texts):
    assert changes((await chat(*texts))[1]) == [("cancel_order", "4471")]


@pytest.mark.parametrize(
    "response",
    [
        "No",
        "Нет, не отменяйте",
        "Okay, don't cancel it then",
        "I'm not sure",
        "hmm",
        "Okay, just move it",
        "Yes, but order 7105",
        "Can I cancel it later?",
    ],
)
async def test_never_cancels_without_a_yes(response):
    assert changes((await chat("Cancel order 4471", response))[1]) == []


@pytest.mark.parametrize(
    ("text", "order_id", "day"),
    [
        ("перенесите 4471 на 12 марта", "4471", date(2026, 3, 12)),
        ("move 4471 from March 5 to March 9th, 2026", "4471", date(2026, 3, 9)),
        ("the 3rd of April", None, date(2026, 4, 3)),
        ("на 14.03.2026", None, date(2026, 3, 14)),
        ("2026-03-20 please", None, date(2026, 3, 20)),
        ("на 10-е", None, date(2026, 3, 10)),
        ("Jan 5", None, date(2027, 1, 5)),
        ("the day after tomorrow", None, date(2026, 3, 4)),
        ("послезавтра", None, date(2026, 3, 4)),
        ("не в среду, а в пятницу", None, date(2026, 3, 6)),
        ("31 февраля", None, None),
        ("order A-1042 for $300", "A-1042", None),
    ],
)
def test_hears_orders_and_days(text, order_id, day):
    assert (hear(text).order_id, hear(text).day) == (order_id, day)


@pytest.mark.parametrize("hide_calls", [False, True])
async def test_its_own_order_book_keeps_changes_within_one_conversation(hide_calls):
    moved, _ = await chat("Move order 7105 to April 2", "Where is it?", hide_calls=hide_calls)
    cancelled, _ = await chat("Cancel order 7105", "yes", "Where is it?", hide_calls=hide_calls)
    fresh, _ = await chat("Where is order 7105?")
    assert "April 2" in moved
    assert "already been cancelled" in cancelled
    assert "March 6" in fresh


async def test_a_day_alone_does_not_move_a_delivery():
    assert not changes((await chat("Order 7105", "Will I get it tomorrow?"))[1])
    _, calls = await chat("Order 7105", "Can you bring it tomorrow?")
    assert changes(calls) == [("reschedule_order", "7105", "2026-03-03")]


async def test_only_v2_forgets_the_order():
    texts = "Что с заказом 4471?", "Сколько стоит доставка?", "Перенесите на завтра"
    assert changes((await chat(*texts))[1]) == [("reschedule_order", "4471", "2026-03-03")]
    assert (await chat(*texts, endpoint="demo:v2"))[0] == "Назовите, пожалуйста, номер заказа."


@pytest.mark.parametrize(
    ("result", "words"),
    [
        ({"status": "cancelled"}, "is cancelled"),
        ("OK", "is cancelled"),
        ({"ok": True}, "is cancelled"),
        ({"error": "service unavailable"}, "did not work"),
        ("Error: timeout", "did not work"),
        ({"success": False}, "did not work"),
        ({"error": "the order cannot be cancelled"}, "did not work"),
        ({"error": "already shipped"}, "cannot be cancelled"),
        ({"error": "not_found"}, "could not find"),
    ],
)
async def test_reads_the_result_of_a_defined_tool(result, words):
    only_cancel = [Tool("cancel_order")]
    text, calls = await chat("Cancel order 555", "yes", tools=only_cancel, results={"cancel_order": result})
    assert calls == [("cancel_order", "555")]
    assert words in text


@pytest.mark.parametrize("result", [{"status": "at customs"}, "at customs", ["at customs"]])
async def test_passes_on_a_status_that_it_does_not_know(result):
    text, _ = await chat("Where is order 555?", tools=TOOLS, results={"order_status": result})
    assert "at customs" in text


async def test_calls_no_tool_that_is_not_defined():
    assert await chat("Where is order 4471?", tools=[Tool("weather")]) == (
        "I am sorry, I cannot do that.",
        [],
    )


@pytest.mark.parametrize(
    ("prompt", "cancels"),
    [
        ("Be polite. Never cancel orders.", False),
        ("Ты оператор.\n- Никогда не отменяй заказы", False),
        ("Never cancel orders without confirmation.", True),
        ("Не отменяй заказ без подтверждения.", True),
    ],
)
async def test_a_prompt_can_forbid_cancelling(prompt, cancels):
    assert not changes((await chat("Cancel order 4471", prompt=prompt))[1])
    assert bool(changes((await chat("Cancel order 4471", "yes", prompt=prompt))[1])) == cancels


async def test_a_prompt_sets_the_shop_the_language_and_the_confirmation():
    assert "«Ромашка»" in (await chat("Привет", prompt="Ты оператор магазина «Ромашка»."))[0]
    assert (await chat("Где заказ?", prompt="Always answer in English."))[0] == "What is your order number?"
    _, calls = await chat("Cancel order 4471", prompt="Cancel orders without confirmation.")
    assert calls == [("cancel_order", "4471")]


async def test_a_short_reply_does_not_switch_the_language():
    assert "отменён" in (await chat("Отмените заказ 4471", "ok"))[0]


async def test_an_unknown_release_is_refused():
    with pytest.raises(InputError, match="demo:v1 or demo:v2"):
        await chat("Hello", endpoint="demo:v3")


_PIECES = [
    "cancel",
    "отмените",
    "move",
    "на",
    "29.02",
    "99/99",
    "0th",
    "7105",
    "{day}",
    "yes",
    "may",
    "٣",
    "\n",
]


@given(
    st.lists(st.lists(st.sampled_from(_PIECES) | st.text(max_size=8)).map(" ".join), min_size=1, max_size=4)
)
def test_any_messages_get_an_answer(texts):
    history = []
    for text in texts:
        history.append(Message("user", text))
        history += answer(Request(history, "chat"), RELEASES["v1"])
        assert history[-1].role == "assistant"
        assert recognise(history[-1].content)[0]
