"""Facts of the reference that changed or vanished."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping

from turnproof.compare.facts.fact import Fact
from turnproof.compare.facts.matching import Stated
from turnproof.compare.facts.mentions import Mentions
from turnproof.compare.facts.setting import Setting, likeness
from turnproof.compare.finding import Finding
from turnproof.compare.prose.answer import Answer
from turnproof.compare.quoting import shorten
from turnproof.compare.synonyms import synonyms

CHANGED = 0.98
VANISHED = 0.9
#: Too little to fail on. The entailment model is told where such a finding lies.
DOUBT = 0.25

_MAX_LOOKED_AT = 100
_DAYS = {"date", "weekday", "day"}


class _Presence:
    """How much of each fact of one answer the other answer lacks, from 0 to 1."""

    def __init__(self, own: Setting, other: Answer, other_facts: Stated) -> None:
        self._own, self._stated, self._mentions = own, other_facts, Mentions(other)
        self._names_with: dict[str, set[Hashable]] = defaultdict(set)
        for fact in own.facts:
            for word in own.answer.words_in(fact.span) if fact.kind == "name" else ():
                self._names_with[word.key].add(fact.readings)

    def lack(self, fact: Fact) -> float:
        if fact.kind != "name":
            return float(fact not in self._stated)
        words = self._own.answer.words_in(fact.span)
        words = [word for word in words if word.is_content] or words
        if self._mentions.abbreviates(words):
            return 0
        # With two stations in the text, the word "Station" shows neither.
        words = [word for word in words if len(self._names_with[word.key]) < 2] or words
        return sum(not self._mentions.has(word) for word in words) / len(words)


def changed_facts(
    expected: Setting, actual: Setting, matched: Mapping[Fact, Fact], user: Setting
) -> Iterator[Finding]:
    in_actual = _Presence(expected, actual.answer, Stated(actual.facts))
    in_expected = _Presence(actual, expected.answer, Stated(expected.facts))
    in_user = _Presence(expected, user.answer, Stated(user.facts))
    used = set(matched.values())
    spare = {new: in_expected.lack(new) for new in actual.facts if new not in used}
    lost = {old: in_actual.lack(old) for old in expected.facts if old not in matched}
    for old in sorted(lost, key=lambda old: -lost[old] - old.firm)[:_MAX_LOOKED_AT]:
        fits = {
            new: _fit(expected, old, lost[old], actual, new, spare[new])
            for new in spare
            if _may_replace(old, new)
        }
        new = max(fits, key=lambda new: fits[new], default=None)
        if new and fits[new] >= 1:
            del spare[new]
            text = f"{shorten(expected.answer.written(old.span))} became {shorten(actual.answer.written(new.span))}"
            yield Finding(_kind(old, expected), text, old.span, new.span, CHANGED)
        elif lost[old]:
            sure = (
                old.firm
                and lost[old] == 1
                and not _is_plain_word(expected, old)
                and expected.answer.is_russian_or_english
            )
            # An answer need not repeat a name that the user has just said.
            echo = (
                old.kind == "name" or _kind(old, expected) == "id" or old.group == "day"
            ) and not in_user.lack(old)
            text = _missing(expected.answer, old)
            yield Finding("omission", text, old.span, risk=VANISHED if sure and not echo else DOUBT)


def _missing(answer: Answer, fact: Fact) -> str:
    """A bare "3 is missing" tells nothing, so the words around it are shown."""
    text = f"{shorten(answer.written(fact.span))} is missing"
    sentence = answer.sentence_at(fact.span[0])
    if not sentence or fact.group != "count":
        return text
    words = answer.words_in(
        (max(sentence.span[0], fact.span[0] - 25), min(sentence.span[1], fact.span[1] + 20))
    )
    return f"{text} from {answer.quote((words[0].start, words[-1].end))}" if len(words) > 1 else text


def _is_plain_word(setting: Setting, fact: Fact) -> bool:
    """English gives capitals to many a word that is no name: "book the Car"."""
    words = setting.answer.words_in(fact.span)
    if fact.kind != "name" or not words[0].text.isascii():
        return False
    return len(words) == 1 and bool(synonyms(words[0].key))


def _nouns_beside(setting: Setting, fact: Fact) -> set[str]:
    return {
        word.key
        for side in setting.beside(fact)
        for word in side[:1]
        if word.is_content and not setting.fact_at(word)
    }


def _may_replace(old: Fact, new: Fact) -> bool:
    if old.group == new.group:
        return old.group != "varying"
    if (
        old.kind == new.kind == "number"
        or {old.group, new.group} <= _DAYS
        or {old.group, new.group} <= {"count", "code", "phone"}
    ):
        return old.firm and new.firm
    return False


def _fit(expected: Setting, old: Fact, lack: float, actual: Setting, new: Fact, novelty: float) -> float:
    """How plainly `new` stands in the place of `old`. It does from 1 up."""
    if not lack and not novelty and (old.kind == "name" or not set(old.readings).isdisjoint(new.readings)):
        return 0
    near = likeness(expected.around(old), actual.around(new))
    before, after = (a == b for a, b in zip(expected.neighbours(old), actual.neighbours(new), strict=True))
    same_slot = before and after and (near >= 0.5 or lack == novelty == 1)
    score = near / 100 + (old.group == new.group) / 10 + same_slot / 5
    if old.kind == "name":
        return score + _name_replaced(
            expected, old, lack, actual, new, novelty, same_slot=same_slot, near=near
        )
    if old.firm and lack and (novelty or near >= 0.5):
        return score + 1
    if old.group in ("day", "weekday", "part of week") and lack and novelty:
        return score + 1
    counted = not _nouns_beside(expected, old).isdisjoint(_nouns_beside(actual, new))
    if old.firm or new.firm:
        return score + bool(
            (lack or novelty) and (same_slot or counted or near >= (2 if old.group == "count" else 1.5))
        )
    return score + bool(lack and novelty and (same_slot or near >= 1))


def _name_replaced(
    expected: Setting,
    old: Fact,
    lack: float,
    actual: Setting,
    new: Fact,
    novelty: float,
    *,
    same_slot: bool,
    near: float,
) -> bool:
    if not (old.firm or new.firm):
        initials = max(old.span[1] - old.span[0], new.span[1] - new.span[0]) == 1
        return initials and lack == 1 and (same_slot or near >= 0.8)
    shares_words = not {w.key for w in expected.answer.words_in(old.span)}.isdisjoint(
        w.key for w in actual.answer.words_in(new.span)
    )
    if lack and novelty:
        return (old.firm and new.firm and (lack >= 0.5 or shares_words)) or same_slot or near >= 1
    # One of the two also occurs elsewhere in the other answer.
    return (
        old.firm
        and new.firm
        and same_slot
        and not (shares_words and max(lack, novelty) < 0.5)
        and near >= 0.5
        and not _within(expected, old, actual, new)
    )


def _within(expected: Setting, old: Fact, actual: Setting, new: Fact) -> bool:
    """Whether one name is the other cut short."""
    one, other = (
        {word.key for word in side.answer.words_in(fact.span)}
        for side, fact in ((expected, old), (actual, new))
    )
    return one <= other or other <= one


def _kind(fact: Fact, setting: Setting) -> str:
    written = setting.answer.plain[fact.span[0] : fact.span[1]]
    before = setting.answer.plain[max(0, fact.span[0] - 2) : fact.span[0]]
    labelled = "#" in before or "№" in before
    return (
        "id" if fact.group == "count" and written.isdigit() and (labelled or len(written) >= 4) else fact.kind
    )
