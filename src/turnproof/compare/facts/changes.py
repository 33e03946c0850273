"""Values of the reference that changed or vanished."""

from collections.abc import Iterator, Mapping

from turnproof.compare.facts.leftovers import Leftover, leftovers
from turnproof.compare.facts.setting import Setting, likeness
from turnproof.compare.finding import Finding
from turnproof.compare.suspicion import Features, Suspicion
from turnproof.compare.synonyms import synonyms
from turnproof.messages import joined, msg
from turnproof.text.quoting import shorten
from turnproof.text.values.fact import Fact

_MAX_LOOKED_AT = 100
_BEFORE, _AFTER = 45, 25
_DAYS = {"date", "month", "weekday", "day"}
_CODES = {"count", "code", "phone"}


def changed_facts(expected: Setting, actual: Setting, matched: Mapping[Fact, Fact]) -> Iterator[Suspicion]:
    lost = leftovers(expected, actual, matched)[:_MAX_LOOKED_AT]
    spare = leftovers(actual, expected, set(matched.values()))[: 2 * _MAX_LOOKED_AT] if lost else []
    pairs = [(old, new, _fit(old, new)) for old in lost for new in spare if _are_alike(old.fact, new.fact)]
    taken: set[Leftover] = set()
    for old, new, fit in sorted(pairs, key=lambda pair: -sum(pair[2].values())):
        if fit and not taken & {old, new}:
            taken |= {old, new}
            text, terms = (
                msg("{old} became {new}", _written(old), _written(new)),
                old.terms("-") | new.terms("+"),
            )
            finding = Finding(
                _kind(old), text, old.fact.span, new.fact.span, headline=_headline(old, new), terms=terms
            )
            yield Suspicion(finding, {**_described(old), **fit}, old.fact, new.fact)
    for old in lost:
        # Half a name is enough. In other languages a number may now be in words, which are not read.
        if old.lack == 1 and expected.answer.is_russian_or_english:
            finding = Finding("omission", _missing(old), old.fact.span, terms=old.terms("-"))
            yield Suspicion(finding, {**_described(old)}, old.fact)


def _are_alike(old: Fact, new: Fact) -> bool:
    if old.group == new.group:
        return old.group != "varying"
    groups = {old.group, new.group}
    if groups <= _DAYS:
        return new.firm and (old.firm or old.group == "day")
    return old.firm and new.firm and (old.kind == new.kind == "number" or groups <= _CODES)


def _fit(old: Leftover, new: Leftover) -> Features:
    """The signs that `new` stands in the place of `old`. Empty when it plainly does not."""
    near = likeness(old.setting.around(old.fact), new.setting.around(new.fact))
    old_frame, new_frame = ([word and word.key for word in side.neighbours] for side in (old, new))
    same_slot = old_frame == new_frame and (near >= 0.5 or old.lack == new.lack == 1)
    if not (old.lack and new.lack):
        # One of them occurs elsewhere in the other answer, so only the very same surroundings tell.
        respelled = not (old.lack or new.lack or _is_restated_otherwise(old, new))
        cut_short = old.fact.kind == "name" and (
            0 < old.lack + new.lack < 1 or old.keys <= new.keys or new.keys <= old.keys
        )
        if (
            respelled
            or cut_short
            or not (same_slot or (old.lack and near >= 0.5 and old.fact.kind != "name"))
        ):
            return {}
    same_group = old.fact.group == new.fact.group
    frame = old.setting.place(old.fact) if same_slot and same_group else None
    return {
        "near": min(near, 3) / 1.5,
        "same_slot": same_slot,
        "sure": bool(frame and frame == new.setting.place(new.fact)),
        "same_group": same_group,
        "same_unit": old.fact.term.split()[:1] == new.fact.term.split()[:1] and old.fact.group != "count",
        "same_noun": bool(old.nouns & new.nouns),
        "new_lack": new.lack,
        "new_firm": new.fact.firm,
    }


def _is_restated_otherwise(old: Leftover, new: Leftover) -> bool:
    """Whether each answer has the other's value too, as that very value and not in another spelling."""
    return (
        old.fact.readings != new.fact.readings
        and new.setting.states(old.fact)
        and old.setting.states(new.fact)
    )


def _described(old: Leftover) -> Features:
    fact, answer = old.fact, old.setting.answer
    english_word = len(old.words) == 1 and old.words[0].text.isascii() and answer.language != "Russian"
    return {
        "lack": old.lack,
        "firm": fact.firm,
        "is_name": fact.kind == "name",
        "is_addressee": fact.group == "addressee",
        "is_id": _kind(old) == "id",
        "is_money": fact.group in ("money", "share"),
        "is_count": fact.group == "count",
        "is_date": fact.kind == "date",
        "is_time": fact.group == "time",
        "in_digits": any(word.text.isdigit() for word in old.words),
        # English gives capitals to many a word that is no name: "book the Car".
        "plain_word": fact.kind == "name" and english_word and bool(synonyms(old.words[0].key)),
    }


def _kind(old: Leftover) -> str:
    plain, (start, end) = old.setting.answer.plain, old.fact.span
    labelled = not set(plain[max(0, start - 2) : start]).isdisjoint("#№")
    is_id = old.fact.group == "count" and plain[start:end].isdigit() and (labelled or end - start >= 4)
    return "id" if is_id else old.fact.kind


def _written(leftover: Leftover) -> str:
    return shorten(leftover.setting.answer.written(leftover.fact.span))


def _around(old: Leftover) -> str:
    """A bare "3" tells nothing, so the words around it are shown."""
    answer, (start, end) = old.setting.answer, old.fact.span
    claim = answer.claim_at(start)
    if claim is None:
        return ""
    words = answer.words_in((max(claim.span[0], start - _BEFORE), min(claim.span[1], end + _AFTER)))
    if len(words) > len(old.words) + 1:
        return answer.quote((min(start, words[0].start), max(end, words[-1].end)))
    return joined(", ", (answer.quote(subject.span) for subject in claim.subject))


def _headline(old: Leftover, new: Leftover) -> str:
    around = _around(old)
    return f"{_written(old)} → {_written(new)}" + (msg(", in {around}", around) if around else "")


def _missing(old: Leftover) -> str:
    around = "" if old.fact.kind == "name" else _around(old)
    return msg("{old} is missing", _written(old)) + (msg(" (it stood in {around})", around) if around else "")
