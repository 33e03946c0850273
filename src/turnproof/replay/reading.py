"""Reading a report.json back."""

from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from turnproof.decoding import read_text
from turnproof.errors import InputError, first_fault
from turnproof.replay.results import FORMAT, Report


def report_file(path: Path) -> Path:
    return path / "report.json" if path.is_dir() else path


def read_report(path: Path) -> Report:
    """`path` is a report.json or its folder."""
    path = report_file(path)
    try:
        report = TypeAdapter(Report).validate_json(read_text(path))
    except ValidationError as error:
        cause = first_fault(error)
        raise InputError(
            "{path} is not the report.json of a replay or a comparison ({cause}).", path, cause
        ) from None
    if report["format"] > FORMAT:
        raise InputError(
            "{path} was written by a newer Turnproof (format {format}). Upgrade it.", path, report["format"]
        )
    return report
