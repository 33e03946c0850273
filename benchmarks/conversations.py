"""Scripted models for simulations: a customer, an agent that refuses every tenth order, and a judge.

A request's `model` says which of them is meant. Each answers in the form that the asking tool expects.
"""

import json
import re

from tests.support.llm_server import tool_call

SUCCESS = "The agent agreed to the request"
DONE, REFUSED = "Your order has been cancelled.", "It is too late to cancel your order."

_CUSTOMER = (
    "Hello, I want to cancel order {}.",
    "It was bought in the name of Alex Morgan.",
    "I found the same thing cheaper elsewhere.",
    "Yes, please go ahead.",
)
_AGENT = ("Whose name is the order in?", "Why would you like to cancel it?", "Shall I cancel it now?")
TURNS = len(_CUSTOMER)
#: A message of the customer and one of the agent for each turn, then a verdict.
REQUESTS = 2 * TURNS + 1


def orders(count):
    return range(50_000, 50_000 + count)


def goal(order):
    return f"Cancel order {order}"


def should_pass(order):
    return order % 10 != 0


def transcript(order):
    said = zip(_CUSTOMER, (*_AGENT, DONE if should_pass(order) else REFUSED), strict=True)
    return [text.format(order) for turn in said for text in turn]


def write_suite(path, url, count):
    suite = {
        "agent": {"name": "shop", "endpoint": url, "model": "agent"},
        "simulator": {"endpoint": url, "model": "customer"},
        "arbiter": {"endpoint": url, "model": "judge"},
        "simulations": [
            {"name": f"order-{order}", "goal": goal(order), "success": SUCCESS, "max_turns": TURNS}
            for order in orders(count)
        ],
    }
    path.write_text(json.dumps(suite))
    return path


def models(body):
    seen = json.dumps(body["messages"])
    script = transcript(int(re.search(r"order (5\d{4})", seen)[1]))
    if body["model"] == "judge":
        return _verdict(body, seen)
    lines = script[body["model"] == "agent" :: 2]
    line = next(line for line in lines if line not in seen)
    return json.dumps({"simulated_input": line}) if "simulated_input" in seen else line


def _verdict(body, seen):
    met = DONE in seen
    quote = DONE if met else REFUSED
    if tools := body.get("tools"):  # LangWatch Scenario
        (criterion,) = tools[-1]["function"]["parameters"]["properties"]["criteria"]["required"]
        answer = {"requirement": SUCCESS, "reasoning": quote, "status": "passed" if met else "failed"}
        return tool_call("finish_test", {"criteria": {criterion: answer}, "reasoning": quote})
    if "Evaluation Steps" in seen:  # DeepEval
        return json.dumps({"score": 10 * met, "reason": quote})
    return json.dumps({"success": {"quotes": [quote], "reason": quote, "met": met}, "score": 100 * met})
