"""What the reason why a model stopped means for its live answer."""

from typing import Any

from turnproof.agents.protocol import Cause, Failure
from turnproof.messages import msg
from turnproof.wire.endings import AT_LIMIT, ENDING_FIELDS, FILTERED
from turnproof.wire.values import Json, first

_WITHDRAWN = ("refusal", "pause_turn", "schema_enforcement_failed")
_BROKEN = ("error", "abort", "aborted", "insufficient_system_resource", "server_timeout")


def ending_of(value: Any) -> Any:
    """The reason in a completion, a choice or a message, where the API is not known. LangChain nests it."""
    if not isinstance(value, dict):
        return None
    nested = value.get("choices") or [value.get("response_metadata")]
    return first(value, *ENDING_FIELDS) or (ending_of(nested[0]) if isinstance(nested, list) else None)


def is_unfinished(piece: Any) -> bool:
    """Whether a piece of a stream has a place for the reason, as OpenAI's and Ollama's do, and none in it."""
    if not isinstance(piece, dict) or ending_of(piece):
        return False
    if piece.get("done") is False or not piece.keys().isdisjoint(ENDING_FIELDS):
        return True
    return isinstance(choices := piece.get("choices"), list) and any(map(is_unfinished, choices))


def is_cut_off(ending: Any) -> bool:
    """Whether the answer stopped at a token limit. Fails if it is no answer, whatever text came before."""
    reason = str(ending).lower()
    if reason in FILTERED:
        raise Failure(msg("the server's content filter withheld the answer"), Cause.REJECTED)
    if reason in _WITHDRAWN:
        raise Failure(msg("the model stopped without an answer ({stop})", reason), Cause.REJECTED)
    if reason in _BROKEN:
        raise Failure(msg("the server broke off the answer ({finish})", reason))
    return reason in AT_LIMIT


def is_response_cut_off(response: Json) -> bool:
    """The same for the Responses API, which has a status beside the reason."""
    status = response.get("status") or "completed"
    if status not in ("completed", "incomplete"):
        raise Failure(msg("the response's status is {status}", status))
    return is_cut_off((response.get("incomplete_details") or {}).get("reason")) or status == "incomplete"
