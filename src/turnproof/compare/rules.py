"""All that can be found without a model."""

from dataclasses import dataclass

from turnproof.compare.conduct import changed_conduct
from turnproof.compare.edits import reversing_edit, rewritten
from turnproof.compare.facts.changes import changed_facts
from turnproof.compare.facts.extraction import find_facts
from turnproof.compare.facts.fact import Fact
from turnproof.compare.facts.matching import match_facts
from turnproof.compare.facts.names import inner_capitals
from turnproof.compare.facts.setting import Setting
from turnproof.compare.facts.swaps import swapped_facts
from turnproof.compare.finding import Finding, Pair
from turnproof.compare.positions import Positions, pair_by_position
from turnproof.compare.prose.acts import says_something
from turnproof.compare.prose.answer import Answer
from turnproof.compare.rearranged import rearrangements
from turnproof.compare.surface import surface_faults

_USER_CHARACTERS = 2000
_SURE = 0.9


@dataclass(frozen=True)
class Reading:
    """A pair as the rules see it."""

    expected: Setting
    actual: Setting
    user: Answer
    positions: Positions
    matched: dict[Fact, Fact]
    findings: list[Finding]

    @property
    def is_decided(self) -> bool:
        """Whether the models have nothing to add. They may, if a value went as the answer turned to no."""
        kinds = {finding.kind for finding in self.findings if finding.risk >= _SURE}
        if kinds != {"omission"}:
            return bool(kinds)
        return ("not" in self.expected.answer.keys) == ("not" in self.actual.answer.keys)


def read_pair(pair: Pair) -> Reading:
    old, new = Answer(pair.expected, pair.varies), Answer(pair.actual, pair.varies)
    only_courtesy = not old.sentences
    if (only_courtesy and new.sentences) or (old.sentences and not new.sentences and len(old.words) <= 3):
        # "That's fine." looks like a pleasantry until it is set against "That's not fine."
        old, new = (Answer(answer.text, pair.varies, keep_courtesy=True) for answer in (old, new))
    asked = Answer(pair.user[-_USER_CHARACTERS:])
    findings = surface_faults(old, new)
    # Facts are not worth listing for an answer that is gone, or in another language.
    if not old.text.strip() or any(finding.kind in ("language", "empty") for finding in findings):
        return Reading(Setting(old, []), Setting(new, []), asked, Positions({}, {}), {}, findings)
    known_names = inner_capitals(old) | inner_capitals(new) | inner_capitals(asked)
    expected, actual, user = (
        Setting(answer, find_facts(answer, known_names)) for answer in (old, new, asked)
    )
    positions = pair_by_position(old, new)
    matched = match_facts(expected, actual, positions.unchanged)
    findings += changed_facts(expected, actual, matched, user)
    vanished = any(finding.kind == "omission" and finding.risk >= _SURE for finding in findings)
    findings += changed_conduct(old, new, unanswered=vanished or only_courtesy)
    findings += swapped_facts(expected, actual, matched, positions.unchanged)
    sentences = [*rewritten(old, new), *positions.overwritten.items()]
    findings += filter(None, (reversing_edit(old, was, new, now) for was, now in sentences))
    if not any(finding.kind == "swap" and finding.risk >= _SURE for finding in findings):
        findings += rearrangements(old, new, sentences)
    if not new.sentences and (
        claim := next((s for s in old.sentences if says_something(s, offers="?" not in new.plain)), None)
    ):
        findings.append(Finding("omission", f"{old.quote(claim.span)} is missing", claim.span, risk=0.7))
    return Reading(expected, actual, asked, positions, matched, findings)
