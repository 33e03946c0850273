"""Checks that every request passes before any route sees it, so that no route can forget one."""

import asyncio
import re
from collections.abc import Collection
from urllib.parse import urlsplit

from pydantic_core import from_json
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from turnproof.messages import Reader, reader
from turnproof.server import limits
from turnproof.server.api.errors import DATABASE_AWAY, refusal_response
from turnproof.server.endpoints import by_administrator
from turnproof.server.refusals import Forbidden, Invalid, Refusal, TooLarge, Unauthorized
from turnproof.server.store import tokens
from turnproof.server.store.database import OUTAGES, Database
from turnproof.server.store.tables import TokenRow

COOKIE = "turnproof_session"

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_SESSION = "/api/session"
_UPLOADS = re.compile("/api/dialogs/import|/api/agents/[^/]+/history")
_FOR_ADMINISTRATORS = re.compile("/api/(tokens|settings|endpoints)")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Guard:
    def __init__(self, app: ASGIApp, database: Database, hosts: Collection[str]) -> None:
        self._app, self._database = app, database
        self._hosts = {*_LOOPBACK, *(host.lower() for host in hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        is_api = scope["path"].startswith("/api/")

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = "no-store" if is_api else "no-cache"
                MutableHeaders(scope=message).update({**_HEADERS, "Cache-Control": caching})
            await send(message)

        request = Request(scope, receive)
        # The pages name their language. Each request has a task, and so a reader, of its own.
        language = request.headers.get("turnproof-language")
        reader.set(Reader("ru" if language == "ru" else "en", web=bool(language)))
        try:
            self._check_host(request)
            if is_api:
                _check_site(request)
                await self._check_token(request)
                receive = _replaying(await _read_body(request), receive)
        except Refusal as refusal:
            return await refusal_response(refusal)(scope, receive, send_with_headers)
        except OUTAGES:
            return await refusal_response(DATABASE_AWAY)(scope, receive, send_with_headers)
        except ClientDisconnect:
            return None
        return await self._app(scope, receive, send_with_headers)

    def _check_host(self, request: Request) -> None:
        """Otherwise any web page could point its own name at this server."""
        own_address = (request.scope.get("server") or ("",))[0]
        if _host_name(request.headers.get("host", "")) not in (*self._hosts, own_address):
            raise Forbidden("This server does not answer to that host name. Start it with --allow-host NAME.")

    async def _check_token(self, request: Request) -> None:
        is_session = request.scope["path"] == _SESSION
        if is_session and request.method != "GET":
            return
        token = request.state.token = await asyncio.to_thread(self._find_token, request)
        if not token:
            raise Unauthorized("Sign in, or send a valid token as `Authorization: Bearer TOKEN`.")
        by_administrator.set(token.admin)
        if request.method in ("GET", "HEAD"):
            return
        if not token.write:
            raise Forbidden("This token is read-only.")
        if not token.admin and _FOR_ADMINISTRATORS.match(request.scope["path"]):
            raise Forbidden("Only an administrator can change tokens and settings.")

    def _find_token(self, request: Request) -> TokenRow | None:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        with self._database.read() as session:
            if scheme.lower() == "bearer":
                return tokens.by_secret(session, secret.strip())
            return tokens.by_cookie(session, request.cookies.get(COOKIE, ""))


def _host_name(host: str) -> str | None:
    try:
        return None if set(host) & set("@/?#\\") else urlsplit(f"//{host}").hostname
    except ValueError:
        return None


def _check_site(request: Request) -> None:
    """Browsers say where a request comes from. Another port of this host counts as another site."""
    host, origin = request.headers["host"].lower(), request.headers.get("origin")
    foreign_origin = origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}")
    if foreign_origin or request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        raise Forbidden("Requests from other sites are refused.")


async def _read_body(request: Request) -> bytes:
    path = request.scope["path"]
    limit = (
        limits.UPLOAD_BYTES if _UPLOADS.fullmatch(path) and request.method == "POST" else limits.BODY_BYTES
    )
    too_large = TooLarge("The body is larger than {limit} MB.", limit >> 20)
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise too_large
    if body and not (request.method == "POST" and path.endswith("/import")):
        _require_json(bytes(body))
        MutableHeaders(scope=request.scope)["content-type"] = "application/json"
    return bytes(body)


def _require_json(body: bytes) -> None:
    """The routes' parser would let in NaN, broken Unicode and deep nesting, which cannot be stored."""
    try:
        from_json(body, allow_inf_nan=False)
    except ValueError as error:
        raise Invalid("The body is not valid JSON: {error}.", error) from None


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
