"""The folder that `turnproof init` writes."""

import json
import os
import re
from pathlib import Path
from typing import Literal

from turnproof.demo import STARTER
from turnproof.errors import InputError
from turnproof.files import replacing

Ci = Literal["github", "gitlab"]

WORKFLOWS: dict[Ci, str] = {"github": ".github/workflows/turnproof.yml", "gitlab": ".gitlab-ci.yml"}
_IGNORED = b"turnproof-report/"


def starter_files(install: str, folder: str = ".", ci: Ci = "github") -> dict[str, str]:
    """Each file's text by its path. `folder` is where they will lie in the user's repository."""
    files = {
        path.name.removesuffix(".template"): path.read_text(encoding="utf-8")
        for path in sorted(STARTER.glob("[!.]*"))
    }
    values = {"%INSTALL%": install, "%FOLDER%": folder}
    templates = {name: files.pop(f"{name}.yml") for name in WORKFLOWS}
    files[WORKFLOWS[ci]] = re.sub("|".join(values), lambda mark: _quoted(values[mark[0]]), templates[ci])
    return files


def write_files(files: dict[str, str], folder: Path, *, force: bool) -> None:
    """Write all of them or, if one is in the way, none."""
    taken = [name for name in files if os.path.lexists(folder / name)]
    if taken and not force:
        raise InputError(
            "{folder} already has {names}. Nothing was written. "
            "Name a new folder, as in `turnproof init agent-tests`, or add --force to overwrite.",
            folder.resolve(),
            ", ".join(taken),
        )
    for name, text in files.items():
        with replacing(folder / name) as file:
            file.write(text.encode())


def ignore_reports(folder: Path) -> None:
    """Reports quote dialogs, so they stay out of git. A .gitignore that is there only gains a line."""
    path = folder / ".gitignore"
    earlier = path.read_bytes() if path.exists() else b""
    if _IGNORED not in earlier.splitlines():
        with replacing(path) as file:
            file.write(earlier + (b"\n" if earlier[-1:] not in b"\n" else b"") + _IGNORED + b"\n")


def repository_root(folder: Path) -> Path:
    """The git repository that holds the folder, or the folder itself if there is none."""
    folder = folder.resolve()
    return next((place for place in (folder, *folder.parents) if (place / ".git").exists()), folder)


def _quoted(text: str) -> str:
    if "${{" in text:
        raise InputError("{text!r} cannot go into a workflow: GitHub would read it as an expression.", text)
    return json.dumps(text, ensure_ascii=False)
