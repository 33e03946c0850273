"""The prompts, which are files that a suite can replace."""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

from turnproof.decoding import read_text
from turnproof.errors import InputError

BUILT_IN = Path(__file__).with_name("prompts")


@dataclass(frozen=True, slots=True)
class Prompts:
    """Each is a whole system message. What varies follows it, so that providers can cache it."""

    simulator: str
    arbiter: str
    draft: str
    coverage: str
    goals: str


def load_prompts(folder: str | Path | None = None) -> Prompts:
    if folder is None:
        return _built_in()
    files = [Path(folder, f"{field.name}.txt") for field in fields(Prompts)]
    if not any(file.is_file() for file in files):
        names = ", ".join(file.name for file in files)
        raise InputError(
            "{folder} holds none of {names}. The built-in ones are in {built_in}.", folder, names, BUILT_IN
        )
    return Prompts(*(read_text(file if file.is_file() else BUILT_IN / file.name).strip() for file in files))


@cache
def _built_in() -> Prompts:
    return load_prompts(BUILT_IN)
