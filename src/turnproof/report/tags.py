"""Results by tag, as a replay and a run of simulations both report them."""

from turnproof.messages import tr
from turnproof.replay.results import AnyReport
from turnproof.report.markdown import Table
from turnproof.report.text import one_line, shares


def tags_table(report: AnyReport) -> Table:
    is_replay = "simulations" not in report
    header = tr("Tag, Degraded dialogs, Turns") if is_replay else tr("Tag, Failed simulations, Runs")
    rows = [
        [
            tr("(no tag)") if each["tag"] is None else one_line(each["tag"], 60),
            tr("{count:,} of {total:,}", each["failed"], each["total"]),
            shares(each["outcomes"].items()),
        ]
        for each in report.get("tags", ())
    ]
    return Table(tr("By tag"), header.split(", "), rows)
