"""Which exact Turnproof a user's workflow installs."""

import json
import re
from importlib.metadata import distribution
from typing import Any
from urllib.parse import urlsplit

from turnproof.errors import InputError
from turnproof.version import __version__

#: For a copy that came from this machine, which a CI runner cannot reach.
VENDORED_WHEEL = f"./vendor/turnproof-{__version__}-py3-none-any.whl"


def installed_from() -> dict[str, Any]:
    """What the installer noted about this copy's origin (PEP 610). Empty if it came from an index."""
    origin: dict[str, Any] = json.loads(distribution("turnproof").read_text("direct_url.json") or "{}")
    return origin


def pin_for(origin: dict[str, Any]) -> str:
    """A requirement for the same code. Never the name alone: in an index, that may be anyone's package."""
    url = urlsplit(origin.get("url", ""))
    if url.scheme not in ("https", "http", "ssh"):
        return VENDORED_WHEEL
    # The workflow gets committed, so a token in the address stays out of it.
    user = f"{url.username}@" if url.scheme == "ssh" and url.username else ""
    address = f"{url.scheme}://{user}{url.netloc.rpartition('@')[2]}{url.path}"
    if vcs := origin.get("vcs_info"):
        folder = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
        return f"turnproof @ {vcs['vcs']}+{address}@{vcs['commit_id']}{folder}"
    digest = origin.get("archive_info", {}).get("hashes", {}).get("sha256")
    return f"turnproof @ {address}#sha256={digest}" if digest and not url.query else VENDORED_WHEEL


def checked_pin(spec: str) -> str:
    """A requirement that the user chose."""
    spec = spec.strip()
    if re.fullmatch(r"[\w-]*(\[.*\])?\s*([<>~!].*)?", spec):
        raise InputError(
            "--install {spec!r} names no exact version. Give 'turnproof @ git+URL@COMMIT' or a wheel's path.",
            spec,
        )
    if re.search(r"https?://(?!\$\{)[^/@\s]+@", spec):
        raise InputError("--install holds a password or a token, which would be committed with the workflow.")
    return spec
