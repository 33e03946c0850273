"""Making a reference: user messages are played to an agent, and its answers are kept."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby

from turnproof.agents import Client
from turnproof.agents.protocol import AnswerCall, Reply
from turnproof.dialog import Dialog, Message, Turn
from turnproof.journal import Journal
from turnproof.messages import msg
from turnproof.options.common import Advance, unwatched
from turnproof.replay.answers import answered
from turnproof.replay.asking import ask_all
from turnproof.replay.player import Player
from turnproof.replay.settings import Playback

# Stands where an answer will go. Like any failed answer, it is never sent as history.
_NO_ANSWER = Message("assistant", error=msg("not recorded"))


def as_script(dialog: Dialog) -> Dialog:
    """Only the system prompt and the user's messages, each turn waiting for its answer."""
    if any(turn.reply for turn in dialog.turns):
        prompts = [[m for m in turn.prompt if m.role == "user"] for turn in dialog.turns]
    else:
        # With no answers between them, user messages are one turn only where they share a turn_id.
        users = enumerate(m for m in dialog.messages if m.role == "user")
        grouped = groupby(users, lambda item: (item[0],) if item[1].turn_id is None else item[1].turn_id)
        prompts = [[message for _, message in group] for _, group in grouped]
    messages = [message for message in dialog.opening if message.role == "system"]
    for prompt in prompts:
        messages += [*prompt, replace(_NO_ANSWER, turn_id=prompt[-1].turn_id)]
    return replace(dialog, messages=tuple(messages))


async def record_dialogs(
    scripts: Sequence[Dialog],
    client: Client,
    playback: Playback,
    new_tool_runner: Callable[[str], AnswerCall],
    journal: Journal | None = None,
    on_turn: Advance = unwatched,
    *,
    tools_remember: bool = False,
) -> list[Dialog]:
    """Tools that remember earlier calls cannot go on from the middle of an interrupted dialog."""
    runner_of = cache(new_tool_runner)
    replies: dict[str, dict[int, Reply]] = defaultdict(dict)

    def on_reply(dialog: Dialog, turn: Turn, reply: Reply) -> None:
        replies[dialog.id][turn.number] = reply
        on_turn()

    player = Player(
        client, replace(playback, history="live"), lambda _d, _t, conversation: runner_of(conversation)
    )
    await ask_all(
        player,
        ((script, script.turns) for script in scripts),
        replies,
        on_reply,
        journal,
        whole_dialogs=tools_remember,
    )
    return [answered(script, replies[script.id], playback) for script in scripts]
