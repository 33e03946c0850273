"""Model keys, encrypted and tied to the address that they were given for."""

import hashlib
import json
import os
import secrets
from base64 import urlsafe_b64encode
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TypedDict

from cryptography.fernet import Fernet, InvalidToken

from turnproof.connection import Connection
from turnproof.errors import InputError

SECRET_VARIABLE = "TURNPROOF_SECRET_KEY"
_SHORTEST_SECRET = 32


class SealedKey(TypedDict):
    address: str
    key: str


def address_of(connection: Connection) -> str:
    """All that decides where a key goes. Options name sign-in URLs and proxies, and a header can reroute."""
    parts = [connection.endpoint, connection.protocol, connection.options, connection.headers]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def fitting(sealed: SealedKey | None, connection: Connection | None) -> SealedKey | None:
    return sealed if sealed and connection and sealed["address"] == address_of(connection) else None


class Vault:
    def __init__(self, secret: str) -> None:
        self._cipher = Fernet(urlsafe_b64encode(hashlib.sha256(secret.encode()).digest()))

    def seal(self, key: str, connection: Connection) -> SealedKey:
        return SealedKey(address=address_of(connection), key=self._cipher.encrypt(key.encode()).decode())

    def unseal(self, sealed: SealedKey) -> str:
        try:
            return self._cipher.decrypt(sealed["key"]).decode()
        except InvalidToken:
            raise InputError(
                "A stored key was encrypted with another secret. Set {variable} to the text of secret.key in "
                "the server's data folder, or enter the key again.",
                SECRET_VARIABLE,
            ) from None

    def updated(
        self,
        stored: Mapping[str, SealedKey],
        connections: Mapping[str, Connection | None],
        given: Mapping[str, str | None],
    ) -> tuple[dict[str, SealedKey], list[str]]:
        """The keys after a save, and the roles that lost theirs to a change of address."""
        keys, dropped = {}, []
        for role, connection in connections.items():
            if role in given:
                if connection and (key := given[role]):
                    keys[role] = self.seal(key, connection)
            elif kept := fitting(stored.get(role), connection):
                keys[role] = kept
            elif role in stored:
                dropped.append(role)
        return keys, dropped


def open_vault(data: Path) -> Vault:
    """The secret stays out of the database, so that a dump of it gives no keys away."""
    if secret := os.environ.get(SECRET_VARIABLE, "").strip():
        if len(secret) < _SHORTEST_SECRET:
            raise InputError(
                "{variable} must be at least {limit} random characters.", SECRET_VARIABLE, _SHORTEST_SECRET
            )
        return Vault(secret)
    path = data / "secret.key"
    if not path.exists():
        _create_secret(path)
    return Vault(path.read_text(encoding="ascii").strip())


def _create_secret(path: Path) -> None:
    """Linking fails where the file exists, so processes that start together end with one secret."""
    with NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
        draft.write(secrets.token_urlsafe(32) + "\n")
        draft.flush()
        os.fsync(draft.fileno())
        os.link(draft.name, path)
