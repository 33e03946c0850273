"""The server's own secret, and model keys: encrypted, and tied to the address that they were given for."""

import hashlib
import hmac
import json
import os
import secrets
from base64 import urlsafe_b64encode
from collections.abc import Collection, Mapping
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
        self._signing_key = hashlib.sha256(f"signature {secret}".encode()).digest()

    def encrypt(self, text: str) -> str:
        return self._cipher.encrypt(text.encode()).decode()

    def decrypt(self, token: str) -> str:
        try:
            return self._cipher.decrypt(token).decode()
        except InvalidToken:
            raise InputError(
                "A stored key was encrypted with another secret. Set {variable} to the text of secret.key in "
                "the server's data folder, or enter the key again.",
                SECRET_VARIABLE,
            ) from None

    def can_read(self, token: str) -> bool:
        with suppress(InvalidToken):
            self._cipher.decrypt(token)
            return True
        return False

    def signature(self, text: str) -> str:
        return hmac.new(self._signing_key, text.encode(), "sha256").hexdigest()

    def seal(self, key: str, connection: Connection) -> SealedKey:
        return SealedKey(address=address_of(connection), key=self.encrypt(key))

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


def open_vault(data: Path, encrypted: Collection[str]) -> Vault:
    """The secret stays out of the database, so that a dump of it gives no keys away.

    It must open all that is `encrypted`, or runs would fail while their keys show as stored.
    """
    path = data / "secret.key"
    lost = InputError(
        "The database holds keys that were encrypted with a secret which this process lacks. Restore {path}, "
        "or set {variable} to its text. If it is lost, run `turnproof serve --forget-keys` once and enter "
        "the keys again.",
        path,
        SECRET_VARIABLE,
    )
    if not (secret := os.environ.get(SECRET_VARIABLE, "").strip()):
        if not path.exists():
            if encrypted:
                raise lost
            _create_secret(path)
        secret = path.read_text(encoding="ascii", errors="replace").strip()
        if len(secret) < _SHORTEST_SECRET:
            raise InputError("{path} is empty or cut short. Restore it from a backup, or delete it.", path)
    if len(secret) < _SHORTEST_SECRET:
        raise InputError(
            "{variable} must be at least {limit} random characters.", SECRET_VARIABLE, _SHORTEST_SECRET
        )
    vault = Vault(secret)
    if not all(map(vault.can_read, encrypted)):
        raise lost
    return vault


def _create_secret(path: Path) -> None:
    """Linking fails where the file exists, so processes that start together end with one secret."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
        draft.write(secrets.token_urlsafe(32) + "\n")
        draft.flush()
        os.fsync(draft.fileno())
        os.link(draft.name, path)
