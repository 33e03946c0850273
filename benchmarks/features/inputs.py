"""The files that the jobs start from. Each is written as `write(folder, size, url)`, or served."""

import csv
import json
from contextlib import contextmanager

from benchmarks import conversations, corpus
from benchmarks.choosing import raw_records
from benchmarks.features.agents import calls_of, long_cases
from benchmarks.timing import require
from tests.support.llm_server import tool_call
from tests.support.mcp_server import mcp_shop

LOG, TABLE, SUITE = "gt.jsonl", "log.csv", "shop.suite.json"
HANDLER, RULE = "benchmarks.features.shop:cancel_order", "benchmarks.features.shop:is_short"


def _write_log(folder, records):
    lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    (folder / LOG).write_text("".join(lines), encoding="utf-8")


def suite(model, *, rules=False, **agent):
    def write(folder, _size, url):
        content = {"agent": {"endpoint": url, "model": model, "tools_visible": True, **agent}}
        if rules:
            content["arbiter"] = {"endpoint": url, "model": "rubric"}
            content["rules"] = [
                {"never_says": {"text": "$100"}},
                {"python": RULE},
                {"name": "order", "rubric": "The agent names the order"},
            ]
        (folder / SUITE).write_text(json.dumps(content))

    return write


def dialogs(folder, turns, _url, messages=corpus.messages):
    numbered = enumerate(corpus.questions(turns))
    records = ({"dialog_id": n, "tags": [f"t{n % 2}"], "messages": list(messages(q))} for n, q in numbered)
    _write_log(folder, records)


def dialogs_with_calls(folder, turns, url):
    def messages(questions):
        for asked in questions:
            yield {"role": "user", "content": asked}
            for name, arguments in calls_of("careful", asked):
                yield tool_call(name, arguments, name)
                yield {"role": "tool", "tool_call_id": name, "content": '{"status": "ok"}'}
            yield {"role": "assistant", "content": corpus.answer(asked)}

    dialogs(folder, turns, url, messages)


def long_answers(folder, turns, _url):
    """Few turns come from the end and many from the start, so that a server's score cache has seen none."""
    cases = long_cases()
    require(turns <= len(cases), f"There are only {len(cases)} long answers.")
    chosen = cases[-turns:] if 2 * turns < len(cases) else cases[:turns]
    _write_log(folder, (domain.reference(case) for domain, case in chosen))


def raw_log(folder, count, _url):
    _write_log(folder, raw_records(count))


def table(folder, count, _url):
    with (folder / TABLE).open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["dialog_id", "role", "content"])
        for number, asked in enumerate(corpus.questions(count * corpus.TURNS_IN_A_DIALOG)):
            writer.writerows([number, *message.values()] for message in corpus.messages(asked))


def simulations(folder, count, url):
    conversations.write_suite(folder / SUITE, url, count)


def transcripts(folder, count, _url):
    def record(order):
        said = enumerate(conversations.transcript(order))
        messages = [{"role": "assistant" if n % 2 else "user", "content": text} for n, text in said]
        return {"dialog_id": order, "simulation": f"order-{order}", "messages": messages}

    _write_log(folder, map(record, conversations.orders(count)))


def stateful_simulation(folder, repeats, url):
    asked = corpus.question(0, 1)
    (lookup, arguments), _ = calls_of("careful", asked)
    parameters = {"type": "object", "properties": {"order": {"type": "string"}}}
    tools = [
        {"name": lookup, "parameters": parameters, "mock": {"status": "packing"}},
        {"name": "cancel_order", "parameters": parameters, "handler": f"python:{HANDLER}"},
    ]
    checks = [
        {"in_order": [lookup, "cancel_order"]},
        {"called": "cancel_order", "times": 1},
        {"state": {"cancelled": [arguments["order"]]}},
    ]
    content = {
        "agent": {"endpoint": url, "model": "careful", "state": {"cancelled": []}, "tools": tools},
        "simulations": [
            {
                "name": "cancel",
                "goal": "Cancel an order",
                "script": [asked],
                "repeats": repeats,
                "checks": checks,
            }
        ],
    }
    (folder / SUITE).write_text(json.dumps(content))


@contextmanager
def mcp_simulation(folder, repeats, url):
    simulation = {"name": "status", "goal": "Find an order", "script": [corpus.question(0, 1)]}
    simulation |= {"repeats": repeats, "checks": [{"called": "order_status"}]}
    with mcp_shop() as shop:
        agent = {"endpoint": url, "model": "looking", "tools": [{"mcp": shop.url}]}
        (folder / SUITE).write_text(json.dumps({"agent": agent, "simulations": [simulation]}))
        yield
