"""Asking an agent for its answers to a dialog's turns."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from turnproof.agents import Client, take_turn
from turnproof.agents.protocol import AnswerCall, Reply, Request, Usage
from turnproof.dialog import Dialog, Message, Tool, Turn, final_messages
from turnproof.messages import msg
from turnproof.replay.settings import FROZEN_SEED, FROZEN_TEMPERATURE, Playback

Replies = Mapping[int, Reply]


def fresh_conversation_id(dialog: Dialog) -> str:
    """Names the dialog in the agent's logs and ours, in characters that are safe in a header or a URL."""
    return f"turnproof-{re.sub('[^A-Za-z0-9_]+', '-', dialog.id[:32])}-{os.urandom(8).hex()}"


def tools_defined(dialog: Dialog, playback: Playback) -> tuple[Tool, ...]:
    if not playback.tools_visible:
        return ()
    return dialog.tools if playback.tools is None else playback.tools


def opening(dialog: Dialog, playback: Playback) -> list[Message]:
    """What precedes the first turn: the chosen system prompt, and the agent's greeting if it had one."""
    if playback.system_prompt is None:
        return list(dialog.opening)
    turn_id = dialog.messages[0].turn_id if dialog.messages else None
    prompt = [Message("system", playback.system_prompt, turn_id)] if playback.system_prompt else []
    return [*prompt, *(message for message in dialog.opening if message.role != "system")]


def history(dialog: Dialog, turn: Turn, playback: Playback, own: Replies) -> list[Message]:
    """The messages up to `turn`, with the agent's `own` answers in place of the recorded ones."""
    messages = opening(dialog, playback)
    for earlier in dialog.turns:
        messages += earlier.prompt
        if earlier is turn:
            break
        answered = _as_history(earlier, own.get(earlier.number))
        messages += (m for m in answered if not (m.role == "assistant" and m.error))
    return messages if playback.tools_visible else list(_text_only(messages))


def _as_history(turn: Turn, own: Reply | None) -> Sequence[Message]:
    if own is None or own.error:
        return turn.reply
    # A turn that the log ends at a tool's result is stopped just before it, but later turns need it.
    stopped = not own.text and any(message.tool_calls for message in own.messages)
    return turn.reply if stopped and turn.reply and turn.reply[-1].role == "tool" else own.messages


def _text_only(messages: Iterable[Message]) -> Iterable[Message]:
    for message in messages:
        if message.role != "tool" and not message.tool_calls:
            yield message
        elif message.role != "tool" and message.content:
            yield replace(message, tool_calls=())


def _not_reached(failed: Turn, reply: Reply) -> Reply:
    return Reply(error=msg("not asked, because turn {number} failed: {error}", failed.number, reply.error))


@dataclass(frozen=True, slots=True)
class Player:
    client: Client
    playback: Playback
    #: Gives what answers the tool calls of one turn, in the conversation with this id.
    answer_calls: Callable[[Dialog, Turn, str], AnswerCall]
    #: Told of every turn that is asked, also of those that only lead up to a wanted one.
    on_usage: Callable[[Usage], None] | None = None

    async def ask(self, dialog: Dialog, turn: Turn, own: Replies, conversation_id: str) -> Reply:
        request = Request(
            history(dialog, turn, self.playback, own),
            conversation_id,
            tools_defined(dialog, self.playback) or self.playback.derived_tools,
            temperature=FROZEN_TEMPERATURE,
            seed=FROZEN_SEED,
        )
        reply = await take_turn(self.client, request, self.answer_calls(dialog, turn, conversation_id))
        if self.on_usage:
            self.on_usage(reply.usage)
        if self.playback.tools_visible:
            return reply
        return replace(reply, messages=tuple(_text_only(final_messages(reply.messages))))

    async def play(
        self,
        dialog: Dialog,
        wanted: Sequence[Turn],
        own: Replies,
        on_reply: Callable[[Turn, Reply], None],
    ) -> None:
        """Report one reply for each wanted turn, in order. `own` holds the answers that are already known."""
        if self.client.keeps_history:
            await self._play_from_the_start(dialog, {turn.number: turn for turn in wanted}, on_reply)
            return
        live = self.playback.history == "live"
        own, conversation_id = dict(own) if live else {}, fresh_conversation_id(dialog)
        failure: Reply | None = None
        for turn in wanted:
            reply = failure or await self.ask(dialog, turn, own, conversation_id)
            on_reply(turn, reply)
            if live and not reply.error:
                # Also when asking again: one unlucky answer must not condemn the turns that follow it.
                own[turn.number] = reply
            # The recorded answer stands in for a failed one. Without either, the dialog cannot go on.
            if reply.error and turn.error and not failure:
                failure = _not_reached(turn, reply)

    async def _play_from_the_start(
        self, dialog: Dialog, wanted: dict[int, Turn], on_reply: Callable[[Turn, Reply], None]
    ) -> None:
        """The agent may have acted on a failed request, so the dialog starts again under a new id.

        All replies come from one conversation: the one that got furthest.
        """
        furthest: dict[int, Reply] = {}
        for _ in range(self.client.limits.retries + 1):
            conversation_id, own = fresh_conversation_id(dialog), dict[int, Reply]()
            left = set(wanted)
            for turn in dialog.turns:
                reply = own[turn.number] = await self.ask(dialog, turn, own, conversation_id)
                left.discard(turn.number)
                if reply.error or not left:
                    break
            if len(own) >= len(furthest):
                furthest, last = own, turn
            if not reply.error:
                break
        for number, turn in wanted.items():
            on_reply(turn, furthest.get(number) or _not_reached(last, furthest[last.number]))

    def portions(self, turns: Collection[Turn]) -> list[list[Turn]]:
        """A dialog's turns, in the groups that can be played at the same time."""
        if self.client.keeps_history or self.playback.history == "live":
            return [list(turns)] if turns else []
        return [[turn] for turn in turns]
