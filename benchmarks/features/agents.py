"""The scripted agents and models. A request's `model` says which is meant."""

import json
import re
from collections import Counter
from functools import cache
from itertools import chain

from benchmarks import conversations, corpus
from benchmarks.domains import Domain, domains
from benchmarks.scripted import same_answers
from tests.support.llm_server import last_user, tool_call

_OPENING = re.compile(r"(?:I have found order|Я нашла заказ) [\d-]+")


def calls_of(model, asked):
    """`curious` thinks, looks twice and sends another request id. `careless` cancels the wrong order."""
    order = re.search(r"\d[\d-]+", asked)[0]
    if model == "looking":
        return [("order_status", {"order_id": order})]
    lookup = "get_order", {"order": order}
    harmless = [("think", {"thought": "Look again."}), lookup] * (model == "curious")
    cancelled = {"order": order + "0" * (model == "careless"), "request_id": f"r{len(harmless)}"}
    return [lookup, *harmless, ("cancel_order", cancelled)]


@cache
def long_cases():
    """Each with its domain; English and Russian by turns."""
    chosen = [domain for domain in domains() if domain.name in ("carhire_en", "clinic_ru")]
    return list(chain(*zip(*([(domain, case) for case in domain.cases] for domain in chosen), strict=True)))


def models():
    asked = Counter()

    def varying(body):
        asked[question := last_user(body)] += 1
        return corpus.answer(question, reworded=bool(asked[question] % 2))

    by_name = {
        "same": same_answers,
        "varying": varying,
        "restyled": Domain("", "", [], [case for _, case in long_cases()]).agent("restyled"),
        "rubric": _rubric,
        **dict.fromkeys(("looking", "careful", "curious", "careless"), _with_tools),
    }
    return lambda body: by_name.get(body["model"], conversations.models)(body)


def _with_tools(body):
    asked, roles = last_user(body), [message["role"] for message in reversed(body["messages"])]
    done = roles[: roles.index("user")].count("tool")
    left = calls_of(body["model"], asked)[done:]
    return tool_call(*left[0], f"call_{len(roles)}") if left else corpus.answer(asked)


def _rubric(body):
    quote = _OPENING.findall(last_user(body))[-1]
    return json.dumps({"quotes": [quote], "reason": "It names the order.", "met": True})
