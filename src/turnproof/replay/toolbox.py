"""What a replay knows of the tools in one turn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from turnproof.compare.effects import declared_effect, effect_by_name
from turnproof.dialog import Dialog, Effect, Message, Tool, ToolCall, Turn
from turnproof.messages import joined, msg
from turnproof.replay.player import tools_defined
from turnproof.replay.results import DialogResult
from turnproof.replay.settings import Gate, Playback

#: The result of a lookup that neither the reference nor a mock can answer.
UNAVAILABLE = '{"error": "This result is unavailable. Do not repeat the call; go on with what you know."}'


def varies_in(turn: Turn, gate: Gate) -> tuple[str, ...]:
    return (*gate.varies, *(pattern for message in turn.reply for pattern in message.varies))


def calls_in(messages: Sequence[Message]) -> list[ToolCall]:
    return [call for message in messages for call in message.tool_calls]


def closing_calls(reply: Sequence[Message]) -> tuple[ToolCall, ...]:
    """The calls that a reply ends with, where no answer follows them."""
    return next((message.tool_calls for message in reversed(reply) if message.role == "assistant"), ())


@dataclass(frozen=True, slots=True)
class Toolbox:
    tools: tuple[Tool, ...]
    varies: tuple[str, ...]
    gate: Gate

    @classmethod
    def of(cls, dialog: Dialog, turn: Turn, playback: Playback, gate: Gate) -> Self:
        return cls(tools_defined(dialog, playback), varies_in(turn, gate), gate)

    def effect(self, call: ToolCall) -> Effect:
        return declared_effect(call.name, self.tools, self.gate.tool_effect) or effect_by_name(call.name)

    def writes(self, call: ToolCall) -> bool:
        return self.effect(call) == "write"


def tool_notes(results: Sequence[DialogResult], playback: Playback, gate: Gate) -> list[str]:
    """What the run had to assume about the tools."""
    notes = []
    if playback.derived_tools:
        notes.append(
            msg(
                "The tools have no definitions, so the agent got ones derived from the recorded calls, "
                "without descriptions: {names}. For a true test, define them in the log or for the agent.",
                ", ".join(tool.name for tool in playback.derived_tools),
            )
        )
    turns = (turn for dialog in results for turn in dialog["turns"])
    called = {c["name"] for t in turns for c in (*t.get("expected_calls", ()), *t.get("actual_calls", ()))}
    assumed = sorted(n for n in called if not declared_effect(n, playback.tools or (), gate.tool_effect))
    titles = {
        "write": msg("writes, which must match"),
        "read": msg("reads, which may differ"),
        "none": msg("no effect"),
    }
    groups = [
        title + ": " + ", ".join(names)
        for effect, title in titles.items()
        if (names := [name for name in assumed if effect_by_name(name) == effect])
    ]
    if groups:
        notes.append(
            msg(
                "Tools' effects were assumed from their names ({groups}). "
                "To correct one, give --tool-effect NAME=read, write or none, or `effect` in the suite.",
                joined("; ", groups),
            )
        )
    return notes
