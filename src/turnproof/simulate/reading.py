"""Reading a simulations.json back."""

from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from turnproof.decoding import read_text
from turnproof.errors import InputError, first_fault
from turnproof.simulate.results import Results


def results_file(path: Path) -> Path:
    return path / "simulations.json" if path.is_dir() else path


def read_results(path: Path) -> Results:
    """`path` is a simulations.json or its folder."""
    text = read_text(results_file(path))
    try:
        return TypeAdapter(Results).validate_json(text)
    except ValidationError as error:
        cause = first_fault(error)
        raise InputError(
            "{path} is not the simulations.json of `simulate` or `judge` ({cause}).", path, cause
        ) from None
