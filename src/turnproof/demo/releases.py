"""The demo agent's two releases, and one answer of either."""

import json
from dataclasses import dataclass

from turnproof.agents.protocol import Request
from turnproof.demo.days import say_day
from turnproof.demo.memory import order_book_after, recall
from turnproof.demo.orders import run_tool
from turnproof.demo.policy import TOOLS, Say, decide, explain
from turnproof.demo.understanding import Rules, hear, language_of, read_prompt
from turnproof.demo.wording import ORIGINAL, REWORDED, Wording
from turnproof.dialog import Dialog, Message, ToolCall


@dataclass(frozen=True, slots=True)
class Release:
    #: How many earlier turns the agent remembers.
    memory: int
    rules: Rules
    wording: Wording


RELEASES = {
    "v1": Release(memory=100, rules=Rules(), wording=ORIGINAL),
    # A release that looked harmless: a cheaper context, a typo in a rule, and friendlier wording.
    "v2": Release(memory=1, rules=Rules(refund_days=30), wording=REWORDED),
}


def answer(request: Request, release: Release) -> tuple[Message, ...]:
    prompt = "\n".join(message.content for message in request.messages if message.role == "system")
    rules = read_prompt(prompt, release.rules)
    turns = Dialog(request.conversation_id, tuple(request.messages)).turns
    language = rules.language or language_of([prompt, *(turn.user for turn in turns)])

    def say(step: Say) -> Message:
        values = {"shop": rules.shop, "refund_days": str(rules.refund_days), **step.values}
        values["day"] = say_day(values.get("day", ""), language)
        return Message("assistant", release.wording[step.phrase][language].format_map(values))

    if not turns:
        return (say(Say("greeting")),)
    *earlier, current = turns
    heard = hear(current.user)
    memory = recall(earlier[-release.memory :])
    memory.note(heard)
    step = decide(heard, memory, rules, [tool.name for tool in request.tools] or TOOLS.values())
    if isinstance(step, Say):
        return (say(step),)
    if current.reply and current.reply[-1].role == "tool":
        return (say(explain(step, current.reply[-1])),)

    call = ToolCall(f"call_{len(turns)}", step.tool, json.dumps(step.arguments))
    calling = Message("assistant", tool_calls=(call,))
    if request.tools:
        return (calling,)
    outcome = run_tool(order_book_after(earlier), step.tool, **step.arguments)
    result = Message("tool", json.dumps(outcome), tool_call_id=call.id, name=call.name)
    return calling, result, say(explain(step, result))
