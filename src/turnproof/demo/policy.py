"""The demo agent's rules: what to say or call next, and what a call's result means."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from turnproof.checks.calls import is_failure
from turnproof.demo.memory import TASKS, Memory
from turnproof.demo.understanding import Heard, Rules
from turnproof.dialog import Message
from turnproof.wire.chat import json_object

TOOLS = {"status": "order_status", "cancel": "cancel_order", "reschedule": "reschedule_order"}

_PLEASANTRIES = (None, "greeting", "thanks")
#: How a tool, or a mock of one, may word each state of an order.
_STATES = {
    "not_found": r"not.?found|unknown order|no such|не найден",
    "cancelled": r"(?<!be )(?<!not )cancell?ed|(?<!не )отмен[её]н",
    "delivered": r"(?<!be )(?<!not )delivered|(?<!не )доставлен",
    "shipped": r"(?<!be )(?<!not )shipped|in.transit|(?<!не )отправлен|в пути",
    "packing": r"packing|собира",
}
_REFUSAL = r"error|fail|refused|rejected|denied|ошибка|отказ"
_CLOSED = ("cancelled", "delivered", "shipped")


@dataclass(frozen=True, slots=True)
class Say:
    phrase: str
    values: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Call:
    tool: str
    arguments: dict[str, str]
    #: The customer's request that the call serves.
    task: str


def decide(heard: Heard, memory: Memory, rules: Rules, tools: Collection[str]) -> Say | Call:
    """`memory` already includes what was just `heard`."""
    confirming = memory.confirming is not None and memory.confirming == memory.order_id
    if heard.topic == "keep" or (confirming and heard.agrees is False and heard.topic in _PLEASANTRIES):
        return Say("kept")
    if confirming and heard.agrees:
        return _start("cancel", memory, rules, tools, confirmed=True)
    if heard.topic not in (*TASKS, *_PLEASANTRIES):
        return Say(str(heard.topic))
    if heard.topic == "thanks" and not (heard.order_id or heard.day):
        return Say("thanks")
    task = memory.task or ("status" if heard.order_id or heard.day else None)
    if task is None:
        return Say(heard.topic or ("help" if heard.agrees is None else "anything_else"))
    return _start(task, memory, rules, tools, confirmed=not rules.confirms)


def _start(task: str, memory: Memory, rules: Rules, tools: Collection[str], *, confirmed: bool) -> Say | Call:
    tool = TOOLS[task]
    if tool in rules.forbidden or tool not in tools:
        return Say("not_allowed")
    if memory.order_id is None:
        return Say("ask_order")
    order = {"order_id": memory.order_id}
    if task == "reschedule":
        if memory.day is None:
            return Say("ask_day", order)
        return Call(tool, {**order, "date": memory.day.isoformat()}, task)
    if task == "cancel" and not confirmed:
        # Look first, so as not to offer a cancellation that is no longer possible.
        return (
            Call("order_status", order, task) if "order_status" in tools else Say("ask_confirmation", order)
        )
    return Call(tool, order, task)


def explain(call: Call, result: Message) -> Say:
    fields = json_object(result.content, "status")
    status = str(fields.get("error") or fields.get("status") or result.content).strip()
    state = next((name for name, words in _STATES.items() if re.search(words, status, re.IGNORECASE)), None)
    order = {"order_id": call.arguments["order_id"]}
    if state == "not_found":
        return Say("not_found", order)
    if _failed(result, fields):
        return Say(f"already_{state}", order) if state in _CLOSED else Say("tool_failed")
    if call.tool == "cancel_order":
        return Say("cancelled", order)
    if call.tool == "reschedule_order":
        return Say("rescheduled", {**order, "day": call.arguments["date"]})
    if call.task == "cancel" or state == "cancelled":
        return Say(f"already_{state}" if state in _CLOSED else "ask_confirmation", order)
    day = fields.get("delivery_date") or fields.get("date") or fields.get("eta")
    if state and day:
        return Say(state, {**order, "day": str(day)})
    return Say("other_status", {**order, "status": status.rstrip(".")}) if status else Say("tool_failed")


def _failed(result: Message, fields: dict[str, Any]) -> bool:
    refused = any(fields.get(key) is False for key in ("ok", "success", "cancelled", "rescheduled"))
    status = str(fields.get("status", result.content))
    return is_failure(result) or refused or bool(re.match(_REFUSAL, status, re.IGNORECASE))
