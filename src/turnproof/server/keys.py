"""The server's own secret, and model keys: encrypted, and tied to the address that they were given for."""

import hashlib
import hmac
import json
import os
import secrets
from base64 import urlsafe_b64encode
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NotRequired, TypedDict

from cryptography.fernet import Fernet, InvalidToken

from turnproof.connection import Connection
from turnproof.errors import InputError

SECRET_VARIABLE = "TURNPROOF_SECRET_KEY"
_SHORTEST_SECRET = 32


class SealedKey(TypedDict):
    address: str
    key: str
    #: The addresses that it had before, which lead to the same place. Earlier versions still hold them.
    earlier: NotRequired[list[str]]


def address_of(connection: Connection) -> str:
    """All that may decide where a key goes: options name proxies, and a header can reroute."""
    parts = [connection.endpoint, connection.protocol, connection.options, connection.headers]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def fitting(keys: Mapping[str, SealedKey], role: str, connection: Connection | None) -> SealedKey | None:
    address = connection and address_of(connection)
    return next((key for key in _of_role(keys, role).values() if address in _addresses(key)), None)


def _of_role(keys: Mapping[str, SealedKey], role: str) -> dict[str, SealedKey]:
    """The key in use stands under its role, and one that was set aside under its role and its route."""
    return {slot: key for slot, key in keys.items() if slot.partition(" ")[0] == role}


def _addresses(key: SealedKey | None) -> set[str]:
    return {key["address"], *key.get("earlier", [])} if key else set()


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

    def updated(
        self,
        stored: Mapping[str, SealedKey],
        changes: Mapping[str, tuple[Connection | None, Connection | None]],
        given: Mapping[str, str | None],
        route: Callable[[Connection], str],
    ) -> tuple[dict[str, SealedKey], list[str]]:
        """The keys after each role's connection has changed from one to the other, and who lost theirs.

        A key stays with its route: it is set aside when the connection leaves, and is back when that returns.
        """
        keys: dict[str, SealedKey] = {}
        for role, (old, new) in changes.items():
            if role in given and not given[role]:
                continue
            own = _of_role(stored, role)
            if (in_use := own.pop(role, None)) and old and address_of(old) == in_use["address"]:
                own[f"{role} {route(old)}"] = in_use
            if new:
                kept, typed = own.pop(f"{role} {route(new)}", None), given.get(role)
                if key := self.encrypt(typed) if typed else kept and kept["key"]:
                    earlier = sorted(_addresses(kept) - {address_of(new)})
                    own[role] = SealedKey(address=address_of(new), key=key, earlier=earlier)
            keys |= own
        return keys, [role for role in changes if role in stored and role not in {*keys, *given}]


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
