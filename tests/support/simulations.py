"""A small shop, and scripted models to play its simulations with."""

import json

from turnproof.api.simulations import judge_dialogs, simulate_suite
from turnproof.logs import read_dialogs
from turnproof.suite import suite_from_json
from turnproof.wire.dialogs import dialog_from_json

ORDER = {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}
CANCEL_TOOL = {
    "name": "cancel_order",
    "description": "Отменить заказ",
    "parameters": ORDER,
    "mock": {"status": "cancelled"},
}
#: The demo agent asks for the number, asks to confirm, and then calls the tool.
SHOP = {"endpoint": "demo:v1", "instructions": "Перед отменой уточни номер заказа.", "tools": [CANCEL_TOOL]}
CANCEL = {
    "name": "cancel",
    "goal": "Попытаться отменить заказ",
    "facts": {"order_id": "4471"},
    "checks": [{"called": "cancel_order", "with": {"order_id": "4471"}}],
}
SCRIPT = ["Хочу отменить заказ", "4471", "Да"]


def suite(*simulations, agent=SHOP, **rest):
    """Each simulation is CANCEL with the given changes. A model may be given as its server."""
    rest = {name: {"endpoint": value.url} if hasattr(value, "url") else value for name, value in rest.items()}
    return suite_from_json(
        {"agent": agent, "simulations": [CANCEL | each for each in simulations or [{}]], **rest}
    )


def play(the_suite, out, *arguments, **options):
    """The first run, and its dialog."""
    results = simulate_suite(the_suite, *arguments, out=out, **options)
    return results["simulations"][0]["runs"][0], read_dialogs(out / "dialogs.jsonl")[0]


def said(dialog, role="user"):
    return [message.content for message in dialog.messages if message.role == role and message.content]


def by_turn(*lines):
    """A simulator that says these lines in every conversation, and then the last one for ever."""
    return lambda body: lines[min(body["messages"][-1]["content"].count("\nCustomer: "), len(lines) - 1)]


def answer(met, *quotes, reason="Because of the quote."):
    return {"quotes": list(quotes), "reason": reason, "met": met}


def verdict(success=None, failure=None, score=90):
    criteria = {"success": success, "failure": failure}
    return json.dumps({**{kind: value for kind, value in criteria.items() if value}, "score": score})


def user(text):
    return {"role": "user", "content": text}


def agent(text):
    return {"role": "assistant", "content": text}


def call(name, arguments, result='{"status": "cancelled"}', **fields):
    """A call and its result, or the call alone when `result` is None."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    calling = {"id": "c", "type": "function", "function": {"name": name, "arguments": text}}
    messages = [{"role": "assistant", "content": "", "tool_calls": [calling]}]
    return messages + (
        [] if result is None else [{"role": "tool", "tool_call_id": "c", "content": result, **fields}]
    )


def recorded(messages, dialog_id="d1", simulation="cancel", **fields):
    return dialog_from_json(
        {"dialog_id": dialog_id, "simulation": simulation, "messages": messages, **fields}
    )


def judge(the_suite, messages, **options):
    return judge_dialogs(the_suite, [recorded(messages)], **options)["simulations"][0]["runs"][0]
