"""What the Settings page holds."""

import hashlib
import json

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy.orm import Session

from turnproof.agents.protocol import Limits
from turnproof.connection import Connection
from turnproof.server.keys import SealedKey
from turnproof.server.store.tables import SettingsRow


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    simulator: Connection | None = None
    """Plays the customer, for agents whose suite names no simulator."""
    arbiter: Connection | None = None
    """Judges dialogs, for agents whose suite names no arbiter."""
    concurrency: int = Field(default=Limits.concurrency, ge=1, le=1000)
    """Conversations at once, over all workers."""
    worker_concurrency: int | None = Field(default=None, ge=1, le=1000)
    """Conversations at once on one worker."""
    rate_limit: int | None = Field(default=None, ge=1, le=1_000_000)
    """Conversations started in a minute, over all workers."""
    token_budget: int | None = Field(default=None, ge=1, le=10**12)
    """Tokens that one run may spend."""
    timeout: float = Field(default=Limits.timeout, gt=0, le=3600)
    """Seconds for one request."""
    retries: int = Field(default=Limits.retries, ge=0, le=20)

    def limits(self) -> Limits:
        return Limits(concurrency=self.concurrency, timeout=self.timeout, retries=self.retries)


def load(session: Session) -> tuple[Settings, dict[str, SealedKey]]:
    row = session.get(SettingsRow, 1)
    return (Settings.model_validate(row.values), row.keys) if row else (Settings(), {})


def revision(session: Session) -> str:
    """Changes with any setting or key."""
    current, keys = load(session)
    return hashlib.sha256(json.dumps([current.model_dump(), keys], sort_keys=True).encode()).hexdigest()[:16]


def secrets(session: Session) -> dict[str, str]:
    row = session.get(SettingsRow, 1)
    return dict(row.secrets) if row else {}


def save(session: Session, settings: Settings, keys: dict[str, SealedKey], sealed: dict[str, str]) -> None:
    values = settings.model_dump(exclude_defaults=True)
    session.merge(SettingsRow(id=1, values=values, keys=keys, secrets=sealed))
