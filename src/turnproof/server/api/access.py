"""Signing in, and access tokens."""

from datetime import datetime

from fastapi import APIRouter, Request, Response

from turnproof.agents import protocol_names
from turnproof.logs import format_names
from turnproof.messages import msg
from turnproof.server import limits
from turnproof.server.api.common import Caller, Id, Items, Name, Shape, TheSite
from turnproof.server.api.guard import COOKIE
from turnproof.server.refusals import Invalid, NotFound, Unauthorized
from turnproof.server.store import tokens
from turnproof.server.store.tables import Role, TokenRow
from turnproof.version import __version__

#: The two calls that need no token.
open_router = APIRouter(tags=["Access"])
router = APIRouter(tags=["Access"])


class Session(Shape):
    id: int
    """The token's."""
    name: str
    role: Role
    write: bool
    version: str
    protocols: list[str]
    formats: list[str]
    limits: dict[str, int]


class Credentials(Shape):
    token: str


class Token(Shape):
    id: int
    name: str
    role: Role
    write: bool
    created: datetime
    last_used: datetime | None
    current: bool = False
    """This request was made with it."""


class TokenRequest(Shape):
    name: Name
    role: Role | None = None
    write: bool = False
    """Without `role`: an author's token, and not a reader's."""


class NewToken(Token):
    token: str = ""
    """Shown this once."""


def _session(token: TokenRow) -> Session:
    return Session(
        id=token.id,
        name=token.name,
        role=token.role,
        write=token.write,
        version=__version__,
        protocols=protocol_names(),
        formats=format_names(),
        limits={"body_bytes": limits.BODY_BYTES, "upload_bytes": limits.UPLOAD_BYTES},
    )


@router.get("/session")
def get_session(caller: Caller) -> Session:
    """Who is calling, and what this server can read and reach."""
    return _session(caller)


@open_router.post("/session")
def sign_in(credentials: Credentials, site: TheSite, request: Request, response: Response) -> Session:
    """Exchange a token for a browser's cookie."""
    with site.database.read() as session:
        token = tokens.by_secret(session, credentials.token.strip())
    if not token:
        raise Unauthorized("This token is wrong, expired or revoked.")
    with site.database.write() as session:
        cookie = tokens.sign_in(session, token)
    # Behind a proxy that ends TLS, only the browser's own header shows it.
    secure = request.headers.get("origin", request.url.scheme).startswith("https")
    life = int(tokens.SIGN_IN_LIFE.total_seconds())
    response.set_cookie(COOKIE, cookie, max_age=life, httponly=True, samesite="strict", secure=secure)
    return _session(token)


@open_router.delete("/session", status_code=204)
def sign_out(site: TheSite, request: Request, response: Response) -> None:
    """End this browser's sign-in."""
    if cookie := request.cookies.get(COOKIE):
        with site.database.write() as session:
            tokens.sign_out(session, cookie)
    response.delete_cookie(COOKIE)


@router.get("/tokens")
def list_tokens(site: TheSite, caller: Caller) -> Items[Token]:
    """The tokens that have not been revoked."""
    with site.database.read() as session:
        items = [Token.model_validate(token) for token in tokens.active(session)]
    return Items(items=[item.model_copy(update={"current": item.id == caller.id}) for item in items])


@router.post("/tokens")
def create_token(wanted: TokenRequest, site: TheSite) -> NewToken:
    """Make a token, read-only unless `role` or `write` says otherwise."""
    role = wanted.role or ("author" if wanted.write else "reader")
    if "write" in wanted.model_fields_set and wanted.write == (role == "reader"):
        raise Invalid.at("write", message=msg("contradicts the role; leave it out"))
    with site.database.write() as session:
        token, secret = tokens.create(session, wanted.name, role)
    return NewToken.model_validate(token).model_copy(update={"token": secret})


@router.delete("/tokens/{id}", status_code=204)
def revoke_token(id: Id, site: TheSite) -> None:
    """Revoke a token, and sign out the browsers that came in with it."""
    with site.database.write() as session:
        token = session.get(TokenRow, id)
        if not token or token.revoked:
            raise NotFound("There is no token {id}.", id)
        token.revoked = True
