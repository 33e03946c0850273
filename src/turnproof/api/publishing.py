"""Sending a finished run to an agent's history on a server."""

import asyncio
import os
import re
import shlex
import subprocess
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast
from urllib.parse import quote, unquote

import orjson

from turnproof.agents.protocol import Context, Failure
from turnproof.agents.secrets import Secrets
from turnproof.blocking import run_blocking
from turnproof.connection import Connection
from turnproof.decoding import read_text
from turnproof.errors import InputError, ServiceError, TurnproofError
from turnproof.logs import read_dialogs
from turnproof.messages import msg
from turnproof.options.common import Limits, Publishing
from turnproof.report.json_file import encode

F = TypeVar("F", bound=Callable[..., Any])

TOKEN_VARIABLE = "TURNPROOF_TOKEN"
TIMEOUT = 60
#: As the browser shows it, on any of its tabs, or as the API names it.
_AGENT_PAGE = re.compile(r"(https?://[^/\s@#?]+[^\s#?]*?)/(?:#/|api/)?agents/([^/?#]+)(?:[/?].*)?")


def publishing(run: F) -> F:
    """Publish what `run` writes. A failure to do so is only a note, since the gate's answer stands."""

    @wraps(run)
    def run_and_publish(*arguments: Any) -> Any:
        __tracebackhide__ = True
        *inputs, options = arguments
        if options.publish:
            _agent_page(options.publish)
            if not options.out:
                raise InputError(
                    "`publish` needs an `out` folder, which keeps the run if the server is down."
                )
        if (options.publish or options.label) and not options.commit:
            options = replace(options, commit=_current_commit())
        report = run(*inputs, options)
        if options.publish:
            file = Path(options.out, "simulations.json" if "simulations" in report else "report.json")
            try:
                report["notes"].append(msg("Published: {url}", publish_run(file, options.publish)))
            except TurnproofError as error:
                words = map(shlex.quote, (str(file), options.publish))
                report["notes"] += [
                    str(error),
                    msg("To send it later: turnproof publish {path} {url}", *words),
                ]
        return report

    return cast(F, run_and_publish)


def release_of(options: Publishing) -> dict[str, str]:
    """For a report's configuration, so that it can be published later and from anywhere."""
    return {name: text for name in ("label", "commit") if (text := (getattr(options, name) or "").strip())}


def publish_run(path: str | Path, url: str, *, label: str | None = None, commit: str | None = None) -> str:
    """Send a report, or the one in a folder, and give its address. Sending it again changes nothing."""
    server, agent = _agent_page(url)
    body = _as_sent(Path(path))
    given = body["report"]["configuration"] | release_of(Publishing.of({"label": label, "commit": commit}))
    body |= {name: given.get(name) for name in ("label", "commit")}
    number = run_blocking(_post(f"{server}/api/agents/{agent}/history", body))
    return f"{server}/#/agents/{agent}/history/{number}"


def _agent_page(url: str) -> tuple[str, str]:
    # The address is not quoted back: it may be the sign-in link, which holds a token.
    if not (match := _AGENT_PAGE.fullmatch(url.strip())):
        raise InputError("To publish, give the address of an agent's page: https://HOST/#/agents/NAME.")
    return match[1], quote(unquote(match[2]), safe="")


def _current_commit() -> str | None:
    """CI images often have no git."""
    with suppress(OSError, subprocess.CalledProcessError):
        return subprocess.check_output(
            ["git", "rev-parse", "HEAD"], text=True, stderr=subprocess.PIPE
        ).strip()
    return os.environ.get("GITHUB_SHA") or os.environ.get("CI_COMMIT_SHA")


def _as_sent(path: Path) -> dict[str, Any]:
    if path.is_dir():
        path /= "simulations.json" if (path / "simulations.json").exists() else "report.json"
    try:
        report = orjson.loads(read_text(path))
        is_report = isinstance(report["configuration"], dict)
    except (orjson.JSONDecodeError, KeyError, TypeError):
        is_report = False
    if not is_report:
        raise InputError("{path} is neither a report.json nor a simulations.json.", path)
    if "simulations" not in report:
        return {"report": report}
    from turnproof.report.simulations import shown_chat

    log = path.with_name("dialogs.jsonl")
    dialogs = read_dialogs(log, format="native") if log.exists() and log.stat().st_size else []
    return {"report": report, "dialogs": list(map(shown_chat, dialogs))}


async def _post(address: str, body: dict[str, Any]) -> int:
    from turnproof.agents.http_body import read_json
    from turnproof.agents.transport import Transport

    secrets = Secrets(os.environ)
    try:
        async with asyncio.timeout(TIMEOUT), AsyncExitStack() as resources:
            transport = Transport(
                Connection(endpoint=address), Context(address, Limits(), secrets, resources)
            )
            transport.use_bearer(secrets.require(TOKEN_VARIABLE))
            async with transport.send(transport.url, orjson.Fragment(encode(body))) as response:
                return int((await read_json(response))["id"])
    except (Failure, InputError, TimeoutError) as error:
        cause = str(error) or msg("no response")
        raise ServiceError("The run was not published: {cause}", secrets.scrub_error(cause)) from None
