"""Results by tag, as a replay and a run of simulations both report them."""

from collections.abc import Sequence

from turnproof.messages import tr
from turnproof.replay.results import TagResult
from turnproof.report.markdown import Table
from turnproof.report.text import one_line, shares


def tags_table(tags: Sequence[TagResult], header: str) -> Table:
    """`header` names the tag, what failed, and what the outcomes count."""
    rows = [
        [
            tr("(no tag)") if each["tag"] is None else one_line(each["tag"], 60),
            tr("{count:,} of {total:,}", each["failed"], each["total"]),
            shares(each["outcomes"].items()),
        ]
        for each in tags
    ]
    return Table(tr("By tag"), header.split(", "), rows)
