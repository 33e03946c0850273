"""Small logs for the readers' tests."""

import json

from turnproof.logs import parse_log


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def row(role, content, turn=None, dialog="d", **fields):
    numbered = {} if turn is None else {"turn_id": turn}
    return {"dialog_id": dialog, **numbered, "role": role, "content": content, **fields}


def said(role, content, **fields):
    return {"role": role, "content": content, **fields}


def call(name, call_id="c1", **arguments):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


def read(*records, **options):
    return parse_log(lines(*records), "log.jsonl", **options)


def exchanges(dialog):
    return [(turn.user, turn.answer) for turn in dialog.turns]


def outline(dialog):
    """Each message as its role and text, then the names of the tools that it calls."""
    return [
        " ".join(filter(None, [f"{m.role}:", m.content, *(f"{c.name}()" for c in m.tool_calls)]))
        for m in dialog.messages
    ]
