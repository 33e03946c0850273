"""The labelled sentence pairs that follow from the lines in benchmarks/claims. Its README has the marks."""

import re
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "benchmarks/claims"
FOLLOWS, NEUTRAL, CONFLICTS = range(3)
_CHOICE, _CUT = re.compile(r"\{([^|]*)\|([^}]*)\}"), re.compile(r"\[([^]]*)\]")


def lines():
    """Each line as its wordings, with the other lines of its trade."""
    for path in sorted(FOLDER.glob("*.txt")):
        for trade in re.split(r"^#.*", path.read_text(encoding="utf-8"), flags=re.MULTILINE):
            group = [line.split(" || ") for line in trade.splitlines() if line.strip()]
            yield from ((line, [other for other in group if other is not line]) for line in group)


def _plain(wording):
    return " ".join(_CUT.sub(r"\1", _CHOICE.sub(r"\1", wording)).split())


def _edited(wording, mark, replacement, rng):
    """With one of the marked spans changed; None if it has none."""
    if found := list(mark.finditer(wording)):
        chosen = rng.choice(found)
        return _plain(wording[: chosen.start()] + chosen.expand(replacement) + wording[chosen.end() :])
    return None


def pairs_of(line, others, rng):
    """Up to two (premise, hypothesis, label) for each label. They differ in little but what decides."""
    marked = rng.sample(line[:2], 2)
    one, other = map(_plain, marked)
    false_one, false_other = (_edited(wording, _CHOICE, r"\2", rng) for wording in marked)
    cut_one, cut_other = (_edited(wording, _CUT, "", rng) for wording in marked)
    aside = _plain(rng.choice(rng.choice(others)[:2]))

    def amid(text):
        """The verdict's premise is often more than one sentence."""
        return text and " ".join(rng.sample([text, aside], 2))

    def some(count, label, *pairs):
        whole = [pair for pair in pairs if all(pair)]
        return [(*pair, label) for pair in rng.sample(whole, min(count, len(whole)))]

    return [
        (one, other, FOLLOWS),
        *some(
            1, FOLLOWS, (other, one), (other, one), (amid(other), one), (other, cut_one), (amid(one), cut_one)
        ),
        *some(1, CONFLICTS, (false_one, other), (one, false_other)),
        *some(
            1, CONFLICTS, (other, false_one), (false_other, one), (amid(false_other), one), (false_one, one)
        ),
        *some(
            1, NEUTRAL, (cut_one, other), (cut_other, one), (cut_one, other), (cut_other, one), (cut_one, one)
        ),
        *some(1, NEUTRAL, *([(line[2], other)] if line[2:] else [(aside, other), (amid(cut_other), one)])),
    ]
