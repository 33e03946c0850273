"""Dialogs with their personal data and look-alikes listed, and how much of each a redaction leaves."""

import re
from collections import Counter
from pathlib import Path

CHATS = Path(__file__).with_name("personal_chats")
_MARK = re.compile(r"\[(\w+) ([^\]]+)\]")
_FIELDS = {
    "first_name": "name",
    "last_name": "name",
    "user_id": "id",
    "email": "email",
    "dob": "birth",
    "address1": "address",
    "address2": "address",
    "zip": "address",
    "last_four": "card",
}
_KEPT_FIELDS = ("reservation_id", "flight_number", "date", "origin", "destination", "price", "amount")
# Parts of a labelled value that identify nobody.
_TITLES = {"Dr", "Mr", "Mrs", "Ms", "mrs", "de", "la", "al", "доктор", "доктора"}


def own_chats(name):
    """A blank line ends a chat; `[kind text]` marks personal data, and `[keep text]` a look-alike."""
    for number, chat in enumerate((CHATS / f"{name}.txt").read_text(encoding="utf-8").strip().split("\n\n")):
        marks = _MARK.findall(chat)
        yield {
            "dialog_id": f"{name}-{number}",
            "messages": [
                {"role": "user" if line[0] == "u" else "assistant", "content": _MARK.sub(r"\2", line[3:])}
                for line in chat.splitlines()
            ],
            "personal": [{"kind": kind, "text": text} for kind, text in marks if kind != "keep"],
            "keep": [text for kind, text in marks if kind == "keep"],
        }


def tau_labelled(row):
    """tau-bench's records say what is personal. Each occurrence of such a value counts."""
    text = text_of(row)
    pairs = set(re.findall(r'"(\w+)": ?"?([^",{}\[\]]+)', text))
    values = {(_FIELDS[key], value) for key, value in pairs if key in _FIELDS}
    values |= {("card", digits) for digits in re.findall(r"(?:card|certificate|paypal)_(\d+)", text)}
    for user in re.findall(r"\b([a-z]+)_([a-z]+)_(\d{4})\b", text):
        values |= {("id", "_".join(user)), ("name", user[0].title()), ("name", user[1].title())}
    kept = {value for key, value in pairs if key in _KEPT_FIELDS}
    return row | {
        "personal": [{"kind": k, "text": v} for k, v in sorted(values) for _ in range(_count(v, text))],
        "keep": [value for value in sorted(kept) for _ in range(_count(value, text))],
    }


def text_of(row):
    calls = [c["function"]["arguments"] for m in row["messages"] for c in m.get("tool_calls") or ()]
    return "\n".join([*(message.get("content") or "" for message in row["messages"]), *calls])


def _count(value, text):
    return len(re.findall(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", text))


def _telling_parts(kind, value):
    """A name has leaked if one of its words has, and an address if its first number stays by its street."""
    if kind == "name" and "_" not in value:
        return [word for word in re.findall(r"[^\W\d]{2,}", value) if word not in _TITLES]
    if kind == "address":
        words = re.findall(r"\d{5,}|\d+ [^\W\d]{4,}|[^\W\d]{4,},? (?:д\.? )?\d+(?!-я)", value)
        return [value, *(word for word in words if not re.match("корп|кварт|Flat|Suite", word))]
    return [value]


def missed(row, output):
    """The listed personal data that `output` still has, and the look-alikes that it lacks."""
    text = text_of(output)
    leaked = []
    for (kind, value), times in Counter((each["kind"], each["text"]) for each in row["personal"]).items():
        left = max(_count(part, text) for part in _telling_parts(kind, value))
        leaked += [value] * min(times, left)
    lost = [v for v, times in Counter(row["keep"]).items() for _ in range(times - text.count(v))]
    return leaked, lost
