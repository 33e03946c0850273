"""A verdict depends on the whole run, so a replay is played in rounds, and looked at whole between them.

| Round | A batch holds | It does |
|---|---|---|
| `first` | Ids of the reference's dialogs | Asks once. Finishes the sound dialogs, and holds the others |
| `confirm` | The held dialogs, their doubts pooled | Asks the flagged turns again, and finishes them |
| `noise` | Nothing: it is one batch for all | Sets many flaky turns against the reference's own noise |

A round that has no work is left out.
"""

from collections.abc import Sequence
from typing import Any, Literal

from turnproof.agents.protocol import Reply, Usage
from turnproof.replay.noise import excess_flaky
from turnproof.replay.results import DialogResult
from turnproof.replay.run import Played
from turnproof.replay.widespread import raise_widespread
from turnproof.server.store.tables import Json
from turnproof.wire.dialogs import dialog_from_json, dialog_to_json, message_from_json
from turnproof.wire.messages import message_to_json

Round = Literal["first", "confirm", "noise"]


def round_of(batch: Sequence[Any]) -> Round:
    if not batch:
        return "noise"
    return "first" if isinstance(batch[0], int) else "confirm"


def has_doubts(played: Played) -> bool:
    """Whether other dialogs can still change its result."""
    return any(result["reasons"] or result.get("notes") for result in played.results.values())


def latest_results(parts: Sequence[Json]) -> list[DialogResult]:
    """Each dialog in the place that the first round gave it, as the last one left it."""
    return list({result["dialog_id"]: result for part in parts for result in part["dialogs"]}.values())


def pooled(parts: Sequence[Json], threshold: float) -> tuple[list[Json], list[Json]]:
    """The held dialogs of a whole first round: those that must be asked again, and the rest."""
    results = latest_results(parts)
    raise_widespread(((each["dialog_id"], turn) for each in results for turn in each["turns"]), threshold)
    waiting = {name: dialog for part in parts for name, dialog in part.get("held", {}).items()}
    flagged: list[Json] = []
    rest: list[Json] = []
    for result in results:
        if dialog := waiting.get(result["dialog_id"]):
            is_flagged = any(turn["verdict"] == "degraded" for turn in result["turns"])
            (flagged if is_flagged else rest).append(dialog | {"turns": result["turns"]})
    return flagged, rest


def is_noisy(parts: Sequence[Json]) -> bool:
    return bool(excess_flaky(turn for result in latest_results(parts) for turn in result["turns"]))


def held(played: Played) -> Json:
    """All that the next round needs of it."""
    replies = [_reply_to_json(played.replies[turn.number]) for turn, _ in played.turns()]
    return {"dialog": dialog_to_json(played.dialog), "replies": replies}


def resumed(dialog: Json) -> Played:
    """One of those that `pooled` gave."""
    results = {result["turn"]: result for result in dialog["turns"]}
    replies = dict(zip(results, map(_reply_from_json, dialog["replies"]), strict=True))
    return Played(dialog_from_json(dialog["dialog"]), replies, results)


def _reply_to_json(reply: Reply) -> Json:
    """Not as a log has it: a further answer that equals this one must be known as equal."""
    return {
        "messages": [message_to_json(message) for message in reply.messages],
        "usage": reply.usage.counts(),
        "latency_ms": reply.latency_ms,
        "cut_off": reply.cut_off,
        "error": reply.error,
    }


def _reply_from_json(record: Json) -> Reply:
    messages = tuple(map(message_from_json, record["messages"]))
    usage = Usage.counted(record["usage"])
    return Reply(messages, usage, record["latency_ms"], record["cut_off"], record["error"])
