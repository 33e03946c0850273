"""Writing files without losing what was there."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from turnproof.errors import InputError

_LOCK_SECONDS = 120


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` once the block ends without an error."""
    path = path.resolve()  # write through a link, not over it
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("wb") as file:
            if path.exists():
                shutil.copymode(path, draft)  # first, so that a private file's text is never open to others
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def editing(path: Path) -> Iterator[None]:
    """Wait until no other command is between reading `path` and writing it back."""
    from filelock import SoftFileLock, Timeout  # unlike the others, it leaves no file behind

    real = path.resolve(strict=True)
    lock = SoftFileLock(real.with_name(f".{real.name}.lock"), timeout=_LOCK_SECONDS)
    try:
        with lock:
            yield
    except Timeout:
        raise InputError(
            "Another command is editing {path}. If none is, delete {lock}.", path, lock.lock_file
        ) from None


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def refuse_to_overwrite(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    existing = [output for output in outputs if output.exists()]
    for path in inputs:
        if path.exists() and any(path.samefile(output) for output in existing):
            raise InputError(
                "{path} is an input of this run, which would overwrite it. Choose another --out.", path
            )


def refuse_existing(path: Path, force: bool) -> None:
    if path.exists() and not force:
        raise InputError("{path} already exists. Add --force to overwrite it.", path)
