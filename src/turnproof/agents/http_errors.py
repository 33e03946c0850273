"""What an HTTP error means for the run: try again, give up on this turn, or stop."""

import html
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import orjson

from turnproof.agents.error_details import SPEND_LIMIT, delay_in_body, further_details
from turnproof.agents.protocol import Cause, Failure
from turnproof.connection import public_url
from turnproof.messages import msg

CHECK_KEY = msg("Check the key: --api-key-env (api_key_env in a suite) names the variable that holds it.")
CHECK_URL = msg("Check the endpoint's URL and the protocol.")
CHECK_MODEL = msg("Check the model's name: --model (model in a suite).")
CHECK_QUOTA = msg("The account's quota or balance is spent: top it up or use another key.")
_GIVE_FINAL_URL = msg(
    "Redirects are not followed, so that a key stays with its endpoint. Give the final URL."
)

_QUOTA = re.compile(
    r"insufficient_quota|credit_balance_exhausted|(usage|spend)_limit_exceeded|credit balance is too low"
    r"|billing_error|provider_quota_exceeded|" + SPEND_LIMIT
)
_KEY = re.compile(r"invalid_api_key|authentication_error|api key not valid|(incorrect|invalid) api key")
_MODEL = re.compile(
    r"model_not_found|deploymentnotfound|(unknown|invalid|no such) model\b|not a valid model"
    r"|provide a model|\bmodel\b\W{0,3}(\S{1,100} )?(is |was |does )?(not found|not exist|required)"
    r"|\bmodel: field required|not_found_error.*\bmodel:|\bmodel:.{0,100}not_found_error"
)
_ABOUT_CONTENT = re.compile(r"moderation|flagged|content.?(policy|filter)|guardrail")
_STATUS_OF_CODE = {
    "invalid_request_error": 400,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    # JSON-RPC: a bad request, bad parameters, an unknown method, an unsupported version of A2A.
    "-32600": 400,
    "-32602": 400,
    "-32601": 404,
    "-32009": 404,
}
_LONGEST_TEXT = 4000


def failure_of_response(status: int, headers: Mapping[str, str], body: bytes) -> Failure:
    if 300 <= status < 400:
        target = public_url(headers.get("Location", "")) or msg("nowhere")
        problem = msg("HTTP {status}: a redirect to {url}", status, target)
        return Failure(problem, Cause.MISDIRECTED, advice=_GIVE_FINAL_URL)
    try:
        text = _error_text(orjson.loads(body))
    except orjson.JSONDecodeError:
        text = page_text(body)
    cause, advice = _cause(status, text)
    should_retry = headers.get("x-should-retry")
    if should_retry == "false" and cause in (Cause.TRANSIENT, Cause.BUSY):
        cause = Cause.REJECTED
    elif should_retry == "true" and cause in (Cause.REJECTED, Cause.MISDIRECTED):
        cause = Cause.TRANSIENT
    wait = _retry_after(headers)
    wait = delay_in_body(body) if wait is None else wait
    pause = msg(" (retry after {wait:.0f} s)", wait) if wait and wait >= 1 else ""
    message = f"HTTP {status}" + pause + (text and f": {text}")
    return Failure(message, cause, advice=advice, wait=wait, status=status)


def raise_if_error(body: Any) -> None:
    """Gateways and streams report errors under status 200."""
    if isinstance(body, dict) and (body.get("error") or body.get("object") == "error"):
        raise failure_in_body(body)


def failure_in_body(body: Mapping[str, Any]) -> Failure:
    error = body["error"] if isinstance(body.get("error"), dict) else body
    codes = [str(error.get(name)) for name in ("status", "code", "type")]
    statuses = (int(c) if re.fullmatch(r"[45]\d\d", c) else _STATUS_OF_CODE.get(c) for c in codes)
    status = next(filter(None, statuses), 500)
    text = _error_text(body)
    cause, advice = _cause(status, text)
    return Failure(msg("error in the answer: {text}", text), cause, advice=advice, status=status)


def _cause(status: int, text: str) -> tuple[Cause, str]:
    text = text[:_LONGEST_TEXT].lower()
    if status == 402 or _QUOTA.search(text):
        return Cause.FATAL, CHECK_QUOTA
    if status == 401:
        return Cause.FATAL, CHECK_KEY
    if status == 407:
        return Cause.FATAL, msg("Check the proxy's user and password.")
    if status == 429:
        return Cause.BUSY, msg("The rate limit does not lift. Lower --concurrency or try later.")
    if _KEY.search(text) or (status == 403 and not _ABOUT_CONTENT.search(text)):
        return Cause.MISDIRECTED, CHECK_KEY
    if status in (400, 404, 422) and _MODEL.search(text):
        return Cause.MISDIRECTED, CHECK_MODEL
    if status in (404, 405, 501):
        return Cause.MISDIRECTED, CHECK_URL
    return (Cause.TRANSIENT if status in (408, 409) or status >= 500 else Cause.REJECTED), ""


def _error_text(body: Any, depth: int = 0) -> str:
    """The message and its codes, without the copy of the request that validators attach."""
    if not isinstance(body, dict | list) or depth > 4:
        return "" if body is None else str(body)
    if isinstance(body, list):
        return "; ".join(_error_text(item, depth + 1) for item in body[:10])
    if "loc" in body:
        return f"{'.'.join(map(str, body['loc'] or ()))}: {body.get('msg')}"
    inner = (*map(body.get, ("error", "message", "detail")), *further_details(body))
    text = ": ".join(_error_text(item, depth + 1) for item in inner if item and item is not True)
    codes = dict.fromkeys(str(body[name]) for name in ("type", "code", "param") if body.get(name))
    codes.pop("error", None)
    return (text + (f" ({', '.join(codes)})" if codes else "")) if text else orjson.dumps(body).decode()


def page_text(body: bytes) -> str:
    """An HTML page's title, or else the start of the body."""
    text = body[: 4 * _LONGEST_TEXT].decode(errors="replace")
    title = re.search(r"<title>([^<]+)", text, re.IGNORECASE)
    return html.unescape(title[1]) if title else text


def _retry_after(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["Retry-After"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["Retry-After"]).timestamp() - time.time())
    return None
