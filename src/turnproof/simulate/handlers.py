"""Real implementations of tools, run only where a suite names one."""

from collections.abc import Mapping
from typing import Any

from turnproof.errors import TurnproofError
from turnproof.suite import Handler


class CallFailed(Exception):
    """The tool refused the call. The agent is told, and the conversation goes on."""


class ToolUnavailable(TurnproofError):
    """The tool could not be asked, which is no fault of the agent's."""


async def call_handler(handler: Handler, arguments: dict[str, Any], environ: Mapping[str, str]) -> object:
    raise ToolUnavailable(f"The handler {handler.endpoint} cannot be reached.")
