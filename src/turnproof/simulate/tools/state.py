"""The data that a conversation's tools act on."""

import json
from collections.abc import Iterator
from typing import Any

from turnproof.agents.template import merged
from turnproof.simulate.results import StateChange
from turnproof.suite import AgentDefinition, Simulation
from turnproof.wire.chat import json_text

State = dict[str, Any]
_ABSENT = object()


def fresh_state(agent: AgentDefinition, simulation: Simulation | None = None) -> State:
    return snapshot(merged(agent.state, simulation.state if simulation else {}))


def snapshot(state: State) -> State:
    """A copy as a log would hold it, which shares nothing with the original, even under a YAML anchor."""
    copy: State = json.loads(json_text(state))
    return copy


def state_changes(before: Any, after: Any, path: tuple[str, ...] = ()) -> Iterator[StateChange]:
    if isinstance(before, list) and isinstance(after, list) and after[: len(before)] == before:
        before, after = dict(enumerate(before)), dict(enumerate(after))
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from state_changes(before.get(key, _ABSENT), after.get(key, _ABSENT), (*path, str(key)))
    elif before != after:
        yield StateChange(path=".".join(path), before=_shown(before), after=_shown(after))


def _shown(value: Any) -> str | None:
    return None if value is _ABSENT else json.dumps(value, ensure_ascii=False)
