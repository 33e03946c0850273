"""junit.xml, which CI systems show as a list of tests."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from turnproof.files import replacing
from turnproof.report.text import markup, one_line

PROBLEMS: dict[str, Literal["failure", "error"]] = {"failed": "failure", "incomplete": "error"}


class Case(NamedTuple):
    name: str
    problem: Literal["failure", "error", "skipped"] | None = None
    message: str = ""
    details: str = ""
    seconds: float = 0.0


def write_junit(path: Path, suite: str, cases: Sequence[Case]) -> None:
    problems = Counter(case.problem for case in cases)
    totals = (
        f'name="{suite}" tests="{len(cases)}" failures="{problems["failure"]}" '
        f'errors="{problems["error"]}" time="{sum(case.seconds for case in cases):.3f}"'
    )
    with replacing(path) as file:
        file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n')
        file.write(f"<testsuites {totals}>\n".encode())
        file.write(f'  <testsuite {totals} skipped="{problems["skipped"]}">\n'.encode())
        file.writelines(_element(suite, case).encode() for case in cases)
        file.write(b"  </testsuite>\n</testsuites>\n")


def _element(suite: str, case: Case) -> str:
    start = f'    <testcase classname="{suite}" name="{markup(case.name)}" time="{case.seconds:.3f}"'
    if case.problem is None:
        return f"{start}/>\n"
    message = markup(one_line(case.message))
    problem = f'<{case.problem} message="{message}">{markup(case.details)}</{case.problem}>'
    return f"{start}>\n      {problem}\n    </testcase>\n"
