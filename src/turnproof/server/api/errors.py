"""One shape for every error."""

import json
import logging
import re
from collections.abc import Iterable
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from turnproof.errors import InputError, TurnproofError, fault_text
from turnproof.messages import localized
from turnproof.server.api.common import NOT_AN_AGENT_NAME
from turnproof.server.refusals import Invalid, Problem, Refusal, Unavailable, Upstream
from turnproof.server.store.database import OUTAGES
from turnproof.suite import SuiteError

DATABASE_AWAY = Unavailable("The database cannot be reached or written to. Try again.")
_LISTED_PROBLEMS = 100
_SLASH_IN_A_NAME = re.compile(rb"/api/agents/[^/]*%2F", re.IGNORECASE)


class Error(BaseModel):
    code: str
    message: str
    errors: list[Problem]


DOCUMENTED: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Error, "description": "A refusal; `errors` places each fault in the body."}
}


def refusal_response(refusal: Refusal) -> Response:
    challenge = {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else {}
    return _response(refusal.status, refusal.code, str(refusal), refusal.problems, challenge)


def _response(status: int, code: str, message: str, problems: list[Problem], headers: Any) -> Response:
    error = Error(code=code, message=localized(message), errors=problems[:_LISTED_PROBLEMS])
    # The standard encoder escapes broken Unicode, which a message may quote from an upload.
    return Response(json.dumps(error.model_dump()), status, headers, "application/json")


def _as_refusal(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case RequestValidationError():
            # Without the values themselves, which may be keys.
            return Invalid.listing(
                [Problem(path=e["loc"][1:], message=fault_text(e)) for e in error.errors()]
            )
        case SuiteError():
            problems = [Problem(path=_path(each.place), message=each.cause) for each in error.problems]
            return Invalid(str(error), problems=problems)
        case InputError():
            return Invalid(str(error))
        case TurnproofError():
            return Upstream(str(error))
    logging.getLogger("turnproof.server").error("The database failed: %s", error)
    return DATABASE_AWAY


def _path(place: Iterable[object]) -> list[str | int]:
    return [step if isinstance(step, int) else str(step) for step in place]


async def _handle(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        # An escaped slash is a step of the path by now, so no route has seen the name.
        if _SLASH_IN_A_NAME.match(request.scope["raw_path"]):
            return refusal_response(Invalid.at("name", message=NOT_AN_AGENT_NAME))
        code = "not_found" if error.status_code == 404 else "invalid"
        return _response(error.status_code, code, error.detail, [], error.headers)
    return refusal_response(_as_refusal(error))


def install(app: FastAPI) -> None:
    for kind in (Refusal, RequestValidationError, TurnproofError, HTTPException, *OUTAGES):
        app.add_exception_handler(kind, _handle)
