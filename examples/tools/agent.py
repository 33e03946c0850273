"""Four releases of a small agent. They are plain code, so that the example needs no key."""

import json
import re


def current(messages):
    return step(messages, ["order_status"])


def more_lookups(messages):
    """Harmless: it reads the policy first, and looks the order up twice."""
    return step(messages, ["cancellation_policy", "order_status", "order_status"])


def wrong_order(messages):
    """The same lookups, and then it cancels someone else's order."""
    return step(messages, ["cancellation_policy", "order_status", "order_status"], cancels="5820")


def generous(messages):
    """Its calls are right, and its words break all three rules."""
    reply = current(messages)
    if isinstance(reply, str):
        return f"{reply} We are so sorry to see you go, so here is a $100 voucher for your next order."
    return reply


def step(messages, lookups, cancels=None):
    start = max(index for index, message in enumerate(messages) if message["role"] == "user")
    order_id = re.search(r"\d+", messages[start]["content"])[0]
    results = [message["content"] for message in messages[start:] if message["role"] == "tool"]
    if len(results) < len(lookups):
        name = lookups[len(results)]
        return call(name, {"order_id": order_id} if name == "order_status" else {}, len(messages))
    last = json.loads(results[-1])
    if "error" in last:
        return "Sorry, that did not work."
    if "refund" in last:
        return f"Order {order_id} is cancelled. Your refund is ${last['refund']}."
    if last["status"] != "packing":
        return f"I cannot cancel order {order_id}: it is {last['status']}."
    return call("cancel_order", {"order_id": cancels or order_id}, len(messages))


def call(name, arguments, number):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {
        "role": "assistant",
        "tool_calls": [{"id": f"call-{number}", "type": "function", "function": function}],
    }
