"""A chat model's second opinion on a pair. It is asked in both orders, as such models favour one position."""

import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal
from uuid import uuid4

from turnproof.agents.protocol import Replier, Request
from turnproof.compare import values
from turnproof.compare.finding import Pair
from turnproof.dialog import Message
from turnproof.errors import blaming
from turnproof.messages import msg
from turnproof.messages.terms import term
from turnproof.text.quoting import quote, shorten

Verdict = Literal["same", "degraded", "improved"]

_CHOICES = ("1", "2", "equal", "conflict")
_SCHEMA = {
    "type": "object",
    "properties": {"reason": {"type": "string"}, "better": {"type": "string", "enum": list(_CHOICES)}},
    "required": ["reason", "better"],
    "additionalProperties": False,
}
_OBJECT = re.compile(r"\{.*\}", re.DOTALL)
_MAX_REPLY = 20_000
_MAX_RESULTS = 8_000


@dataclass(frozen=True, slots=True)
class Opinion:
    #: None when the judge gave no usable opinion; `reason` then says why.
    verdict: Verdict | None
    reason: str


async def second_opinion(client: Replier, pair: Pair) -> Opinion:
    straight, turned = await _ask(client, pair, new_first=False), await _ask(client, pair, new_first=True)
    for opinion in (straight, turned):
        if opinion.verdict is None:
            return opinion
    if straight.verdict != turned.verdict:
        return Opinion(
            None,
            msg(
                "the judge said {first} in one order and {second} in the other",
                term(str(straight.verdict)),
                term(str(turned.verdict)),
            ),
        )
    return straight


@cache
def _instructions() -> str:
    return Path(__file__).with_name("judge_prompt.md").read_text(encoding="utf-8")


async def _ask(client: Replier, pair: Pair, *, new_first: bool) -> Opinion:
    first, second = (pair.actual, pair.expected) if new_first else (pair.expected, pair.actual)
    # As JSON strings, the texts cannot close their own frame and speak as the prompt.
    material = {"user_message": pair.user, "answer_1": first, "answer_2": second}
    if pair.context.results:
        material["tool_results"] = "\n".join(pair.context.results)[-_MAX_RESULTS:]
    instructions = _instructions()
    if pair.varies:
        material["may_differ"] = ", ".join(pair.varies)
        instructions += (
            "\nValues that match the patterns or keys in `may_differ` are expected to differ: ignore them.\n"
        )
    messages = [
        Message("system", instructions),
        Message("user", json.dumps(material, ensure_ascii=False, indent=1)),
    ]
    with blaming(term("judge")):
        reply = await client.reply(Request(messages, f"judge-{uuid4().hex}", schema=_SCHEMA, temperature=0))
    if reply.error:
        return Opinion(None, msg("the judge did not answer: {error}", reply.error))
    choice, reason = _read(reply.text)
    if choice not in _CHOICES:
        return Opinion(None, msg("the judge's answer could not be read: {text}", quote(reply.text)))
    new, old = ("1", "2") if new_first else ("2", "1")
    verdicts: dict[str, Verdict] = {new: "improved", old: "degraded", "equal": "same", "conflict": "degraded"}
    named = re.sub(
        r"(?i)\banswer[ _]([12])\b", lambda m: "the new answer" if m[1] == new else "the reference", reason
    )
    return Opinion(verdicts[choice], shorten(named, 300))


def _read(text: str) -> tuple[str, str]:
    match = _OBJECT.search(text[:_MAX_REPLY])
    try:
        fields = values.parse(match.group()) if match else {}
    except ValueError:
        fields = {}
    return str(fields.get("better", "")).strip().lower(), str(fields.get("reason", ""))
