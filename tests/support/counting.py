"""Scripted models that report the tokens of what they read and wrote."""

import json
import re

from tests.support.llm_server import Raw

_WISHES = (
    "where and when and how to pay, the weight, the size, a courier, a locker, a refund, a receipt, a call"
)
_CUSTOMER = [f"Please tell me about this: {wish}." for wish in re.split(", | and ", _WISHES)]


class Counting:
    """A handler around `handler`. `hidden` tokens are the service's own, added to each request."""

    def __init__(self, handler, count=lambda text: len(text) // 4, hidden=0):
        self.handler, self.count, self.hidden = handler, count, hidden
        self.tokens = 0

    def __call__(self, body):
        reply = self.handler(body)
        message = {"role": "assistant", **({"content": reply} if isinstance(reply, str) else reply)}
        tools = (json.dumps(tool, ensure_ascii=False) for tool in body.get("tools", ()))
        read = self.hidden + sum(4 + self.count(text) for text in (*map(_text, body["messages"]), *tools))
        written = self.count(_text(message))
        self.tokens += read + written
        usage = {"prompt_tokens": read, "completion_tokens": written}
        return Raw({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage})


def _text(message):
    calls = (call["function"] for call in message.get("tool_calls") or ())
    return (message.get("content") or "") + "".join(call["name"] + call["arguments"] for call in calls)


def conversation(answers):
    """A customer who writes as often as its goal says, an agent with these answers, and an arbiter."""

    def handler(body):
        messages = body["messages"]
        if body["model"] == "agent":
            return answers[(sum(message["role"] == "user" for message in messages) - 1) % len(answers)]
        if body["model"] == "arbiter":
            opinion = {
                "quotes": [re.split(r"(?<=[.!?])\s", answers[0])[0]],
                "reason": "The agent explains what was asked.",
            }
            sound = {"quotes": [], "reason": "The customer keeps to its part.", "met": False}
            return json.dumps({"success": opinion | {"met": True}, "customer_broke": sound, "score": 90})
        situation = messages[-1]["content"]
        written, wanted = situation.count("\nCustomer: "), int(re.search(r"Ask (\d+)", situation)[1])
        return _CUSTOMER[written] + (" [END]" if written + 1 == wanted else "")

    return handler


def conversation_suite(url, *turns, repeats=10, instructions="Help the customer."):
    """A simulation for each length of conversation."""
    models = {role: {"endpoint": url, "model": role} for role in ("agent", "simulator", "arbiter")}
    models["agent"]["instructions"] = instructions
    about = {"success": "The agent answers", "repeats": repeats}
    return {
        **models,
        "simulations": [{"name": f"asks-{n}", "goal": f"Ask {n} things", **about} for n in turns],
    }
