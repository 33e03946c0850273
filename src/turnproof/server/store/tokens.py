"""Access tokens and browser sign-ins. Only their digests are stored."""

import hashlib
import secrets
from datetime import timedelta

import sqlalchemy as sa
from sqlalchemy.orm import Session

from turnproof.server.store.database import lock
from turnproof.server.store.tables import Role, SignInRow, TokenRow, now

SIGN_IN_LIFE = timedelta(days=30)
#: The link is printed, so it ends up in logs.
_LINK_LIFE = timedelta(days=1)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _new_secret() -> str:
    return f"tp_{secrets.token_urlsafe(32)}"


def create(session: Session, name: str, role: Role) -> tuple[TokenRow, str]:
    secret = _new_secret()
    token = TokenRow(name=name, write=role != "reader", admin=role == "admin", digest=_digest(secret))
    session.add(token)
    session.flush()
    return token, secret


def active(session: Session) -> list[TokenRow]:
    return list(session.scalars(sa.select(TokenRow).where(~TokenRow.revoked).order_by(TokenRow.id)))


def renew_link(session: Session) -> str:
    """A new token for the printed link. Browsers that came in by an earlier link stay signed in."""
    lock(session, "tokens")
    token = next((token for token in active(session) if token.origin == "link"), None)
    token = token or TokenRow(name="Sign-in link", write=True, admin=True, origin="link")
    secret = _new_secret()
    token.digest, token.expires = _digest(secret), now() + _LINK_LIFE
    session.add(token)
    return secret


def adopt(session: Session, secret: str) -> None:
    """Make TURNPROOF_TOKEN a token, in place of the one that the variable held before."""
    lock(session, "tokens")
    digest = _digest(secret)
    session.execute(
        sa.delete(TokenRow).where(
            TokenRow.origin == "environment", TokenRow.digest != digest, ~TokenRow.revoked
        )
    )
    if not session.scalar(sa.select(TokenRow.id).where(TokenRow.digest == digest)):
        session.add(
            TokenRow(name="TURNPROOF_TOKEN", write=True, admin=True, origin="environment", digest=digest)
        )


def by_secret(session: Session, secret: str) -> TokenRow | None:
    unexpired = TokenRow.expires.is_(None) | (TokenRow.expires > now())
    return session.scalar(
        sa.select(TokenRow).where(TokenRow.digest == _digest(secret), ~TokenRow.revoked, unexpired)
    )


def by_cookie(session: Session, cookie: str) -> TokenRow | None:
    return session.scalar(
        sa.select(TokenRow)
        .join(SignInRow)
        .where(SignInRow.digest == _digest(cookie), SignInRow.expires > now(), ~TokenRow.revoked)
    )


def sign_in(session: Session, token: TokenRow) -> str:
    session.execute(sa.delete(SignInRow).where(SignInRow.expires < now()))
    cookie = _new_secret()
    session.add(SignInRow(digest=_digest(cookie), token_id=token.id, expires=now() + SIGN_IN_LIFE))
    return cookie


def sign_out(session: Session, cookie: str) -> None:
    session.execute(sa.delete(SignInRow).where(SignInRow.digest == _digest(cookie)))
