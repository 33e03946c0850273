"""What asking a dialog's turns will take. The recorded answers stand in for the new ones."""

from collections.abc import Iterator
from itertools import cycle, islice
from typing import TYPE_CHECKING

from turnproof.agents.protocol import Usage
from turnproof.connection import Connection
from turnproof.dialog import Dialog, Turn
from turnproof.money.forecast import ANSWER, FRAME, OPINION, Need, size_of, tokens_in
from turnproof.replay.player import history, tools_defined
from turnproof.replay.settings import Playback

if TYPE_CHECKING:
    from turnproof.suite import Suite

#: The lengths of the built-in prompts, in tokens.
_RUBRIC_PROMPT, _JUDGE_PROMPT = 270, 300


def answer_need(agent: Connection, dialog: Dialog, turn: Turn, playback: Playback) -> Need:
    """For one answer, with its rounds of tool calls."""
    sent = size_of(
        history(dialog, turn, playback, {}), tools_defined(dialog, playback) or playback.derived_tools
    )
    requests = read = written = 0
    for message in turn.reply:
        if not playback.tools_visible and (message.tool_calls or message.role == "tool"):
            continue
        size = size_of([message])
        if message.role == "assistant":
            requests, read, written = requests + 1, read + sent, written + (size - FRAME or ANSWER)
        sent += size
    # Where the log has counts, they also show a prompt and reasoning that it does not hold.
    counted = Usage.counted(turn.reply[-1].metadata)
    usage = Usage(max(read, counted.input_tokens), max(written, counted.output_tokens))
    return Need("agent", agent, requests, usage)


def judge_need(judge: Connection, turn: Turn) -> Need:
    """It is asked twice, with the answers in either order."""
    usage = Usage(_JUDGE_PROMPT + tokens_in(turn.user) + 2 * tokens_in(turn.answer), OPINION)
    return Need("judge", judge, 1, usage).times(2)


def rubric_needs(suite: "Suite", transcript: int, *, at_most: bool) -> Iterator[Need]:
    """For one answer, which ends a transcript of this many tokens."""
    for rule in suite.rules:
        if rule.rubric:
            usage = Usage(_RUBRIC_PROMPT + transcript + tokens_in(rule.rubric), OPINION)
            yield from vote_needs(suite, usage, at_most=at_most)


def vote_needs(suite: "Suite", usage: Usage, *, at_most: bool) -> Iterator[Need]:
    """Voting stops at a majority."""
    arbiters = [suite.arbiter, *suite.more_arbiters] if suite.arbiter else []
    votes = suite.votes * len(arbiters)
    for arbiter in islice(cycle(arbiters), votes if at_most else votes // 2 + 1):
        yield Need("arbiter", arbiter, 1, usage)
