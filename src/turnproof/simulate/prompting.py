"""The prompts, which are files that a suite can replace."""

from pathlib import Path

from turnproof.decoding import read_text
from turnproof.errors import InputError

BUILT_IN = Path(__file__).with_name("prompts")
#: By the file's stem. Each is a whole system message. What varies follows it, so that providers can cache it.
Prompts = dict[str, str]


def load_prompts(folder: str | Path | None = None) -> Prompts:
    files = [Path(folder or BUILT_IN, file.name) for file in sorted(BUILT_IN.glob("*.txt"))]
    if not any(file.is_file() for file in files):
        names = ", ".join(file.name for file in files)
        raise InputError(
            "{folder} holds none of {names}. The built-in ones are in {built_in}.", folder, names, BUILT_IN
        )
    return {file.stem: read_text(file if file.is_file() else BUILT_IN / file.name).strip() for file in files}
