"""Facts of the reference that changed or vanished."""

from collections.abc import Iterator, Mapping

from turnproof.compare.facts.fact import Fact
from turnproof.compare.facts.leftovers import Leftover, Presence, leftovers
from turnproof.compare.facts.setting import Setting, likeness
from turnproof.compare.finding import Finding
from turnproof.compare.prose.acts import asks
from turnproof.compare.prose.answer import Answer
from turnproof.compare.synonyms import synonyms
from turnproof.text.quoting import shorten

CHANGED = 0.98
VANISHED = 0.9
#: Too little to fail on. The models are told where such a finding lies.
DOUBT = 0.25

_MAX_LOOKED_AT = 100
_DAYS = {"date", "month", "weekday", "day"}
_CODES = {"count", "code", "phone"}
# So few things are called so that one gone and another come is a change wherever they stand.
_RARE = {"day", "weekday", "part of week", "period", "addressee"}


def changed_facts(
    expected: Setting, actual: Setting, matched: Mapping[Fact, Fact], user: Setting
) -> Iterator[Finding]:
    lost = leftovers(expected, actual, matched)[:_MAX_LOOKED_AT]
    if not lost:
        return
    spare = leftovers(actual, expected, set(matched.values()))
    in_user = Presence(expected, user)
    for old in lost:
        fits = {new: fit for new in spare if _are_alike(old.fact, new.fact) and (fit := _fit(old, new))}
        if fits:
            new = max(fits, key=lambda new: fits[new])
            spare.remove(new)
            text = f"{_written(old)} became {_written(new)}"
            yield Finding(_kind(old), text, old.fact.span, new.fact.span, CHANGED)
        elif old.lack:
            sure = _is_surely_gone(old, actual.answer) and not _is_echo(old, in_user)
            yield Finding("omission", _missing(old), old.fact.span, risk=VANISHED if sure else DOUBT)


def _are_alike(old: Fact, new: Fact) -> bool:
    if old.group == new.group:
        return old.group != "varying"
    groups = {old.group, new.group}
    if groups <= _DAYS:
        return new.firm and (old.firm or old.group == "day")
    return old.firm and new.firm and (old.kind == new.kind == "number" or groups <= _CODES)


def _fit(old: Leftover, new: Leftover) -> float:
    """How plainly `new` stands in the place of `old`; 0 when it does not."""
    # Both values may occur elsewhere in the other answer. Only the very same surroundings tell then.
    elsewhere = not (old.lack or new.lack)
    near = likeness(old.setting.around(old.fact), new.setting.around(new.fact))
    old_frame, new_frame = ([word and word.key for word in side.neighbours] for side in (old, new))
    same_slot = old_frame == new_frame and (near >= 0.5 or old.lack == new.lack == 1)
    replaces = _replaces_name if old.fact.group == "name" else _replaces_value
    if elsewhere and not (same_slot and _is_restated_otherwise(old, new)):
        return 0
    if not replaces(old, new, near, same_slot):
        return 0
    return 1 + near + 10 * (old.fact.group == new.fact.group) + 20 * same_slot


def _is_restated_otherwise(old: Leftover, new: Leftover) -> bool:
    """Whether each answer has the other's value too, as that very value and not in another spelling."""
    return (
        old.fact.readings != new.fact.readings
        and new.setting.states(old.fact)
        and old.setting.states(new.fact)
    )


def _replaces_value(old: Leftover, new: Leftover, near: float, same_slot: bool) -> bool:
    if old.fact.firm and old.lack and (new.lack or near >= 0.5):
        return True
    if old.lack and new.lack and old.fact.group == new.fact.group and old.fact.group in _RARE:
        return True
    if old.fact.firm or new.fact.firm:
        return same_slot or bool(old.nouns & new.nouns) or near >= (2 if old.fact.group == "count" else 1.5)
    return bool(old.lack and new.lack) and (same_slot or near >= 1)


def _replaces_name(old: Leftover, new: Leftover, near: float, same_slot: bool) -> bool:
    firm = old.fact.firm + new.fact.firm
    if not firm:  # "Terminal B"
        return (
            all(len(side.words[0].text) == 1 for side in (old, new))
            and old.lack == 1
            and (same_slot or near >= 0.8)
        )
    if not (old.lack and new.lack):  # one of the two also occurs elsewhere in the other answer
        cut_short = 0 < old.lack + new.lack < 1 or old.keys <= new.keys or new.keys <= old.keys
        return firm == 2 and same_slot and not cut_short
    if firm == 2:
        return old.lack >= 0.5 or bool(old.keys & new.keys) or same_slot or near >= 1
    return same_slot or near >= (0.3 if old.lack == new.lack == 1 and not _is_plain_word(old) else 1)


def _is_surely_gone(old: Leftover, actual: Answer) -> bool:
    if old.lack < 1 or not old.setting.answer.is_russian_or_english:
        return False
    if old.fact.group == "count" and old.fact.readings == (("", 1),):
        # "1 stop" may have become "a stop", but not if the stop went too.
        thing = old.neighbours[1]
        counts = thing and thing.is_weighty and thing.start == old.fact.span[1] + 1
        return bool(thing and counts and old.words[0].text == "1" and thing.key not in actual.keys)
    return old.fact.firm and not _is_plain_word(old)


def _is_echo(old: Leftover, in_user: Presence) -> bool:
    """A name that the user has just said need not be repeated, unless it is read back to check it."""
    sentence = old.setting.answer.sentence_at(old.fact.span[0])
    repeatable = _kind(old) in ("name", "id") or old.fact.group == "day"
    return repeatable and not in_user.lack(old.fact) and not (sentence and asks(sentence))


def _is_plain_word(old: Leftover) -> bool:
    """English gives capitals to many a word that is no name: "book the Car", "Delivery is free"."""
    if old.fact.kind != "name" or len(old.words) > 1 or not old.words[0].text.isascii():
        return False
    return old.setting.answer.language != "Russian" and bool(synonyms(old.words[0].key))


def _kind(old: Leftover) -> str:
    plain, (start, end) = old.setting.answer.plain, old.fact.span
    labelled = not set(plain[max(0, start - 2) : start]).isdisjoint("#№")
    is_id = old.fact.group == "count" and plain[start:end].isdigit() and (labelled or end - start >= 4)
    return "id" if is_id else old.fact.kind


def _written(leftover: Leftover) -> str:
    return shorten(leftover.setting.answer.written(leftover.fact.span))


def _missing(old: Leftover) -> str:
    """A bare "3 is missing" tells nothing, so the words around it are shown."""
    answer, (start, end) = old.setting.answer, old.fact.span
    sentence = answer.sentence_at(start)
    if sentence and old.fact.kind != "name":
        words = answer.words_in((max(sentence.span[0], start - 25), min(sentence.span[1], end + 20)))
        if len(words) > len(old.words) + 1:
            around = min(start, words[0].start), max(end, words[-1].end)
            return f"{_written(old)} is missing (it stood in {answer.quote(around)})"
    return f"{_written(old)} is missing"
