"""The data that a conversation's tools act on."""

import json
from collections.abc import Mapping
from typing import Any

from turnproof.suite import AgentDefinition, Simulation
from turnproof.wire.chat import json_text

State = dict[str, Any]


def fresh_state(agent: AgentDefinition, simulation: Simulation | None = None) -> State:
    return snapshot(_merged(agent.state, simulation.state if simulation else {}))


def snapshot(state: State) -> State:
    """A copy as a log would hold it, which shares nothing with the original, even under a YAML anchor."""
    copy: State = json.loads(json_text(state))
    return copy


def _merged(base: Any, over: Any) -> Any:
    if not (isinstance(base, Mapping) and isinstance(over, Mapping)):
        return over
    return {**base, **{key: _merged(base.get(key), value) for key, value in over.items()}}
