"""Results by tag, for replays and simulations alike."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from turnproof.replay.results import TagResult


class Tested(NamedTuple):
    """A dialog with its turns' verdicts, or a simulation with its runs' outcomes."""

    tags: Sequence[str]
    failed: bool
    outcomes: Sequence[str]


def by_tag(tested: Iterable[Tested]) -> list[TagResult]:
    """The largest share of failures first. Empty when nothing has a tag."""
    groups: defaultdict[str | None, list[Tested]] = defaultdict(list)
    for each in tested:
        for tag in each.tags or (None,):
            groups[tag].append(each)
    results = [
        TagResult(
            tag=tag,
            total=len(group),
            failed=sum(each.failed for each in group),
            outcomes=dict(Counter(outcome for each in group for outcome in each.outcomes).most_common()),
        )
        for tag, group in groups.items()
    ]
    results.sort(key=lambda each: (-each["failed"] / each["total"], each["tag"] is None, each["tag"]))
    return results if any(groups) else []
