"""The same words in places where they say something else."""

from collections.abc import Iterator, Sequence

from turnproof.compare.finding import Finding
from turnproof.compare.suspicion import Suspicion
from turnproof.messages import msg
from turnproof.text.answer import Answer, Claim
from turnproof.text.words import Word, is_cyrillic, parses, word_set

_SOURCE = word_set("from leave leaves leaving depart departs departing из от откуда вместо")
_TARGET = word_set("to into towards for в во на до к куда")
_PASSED_OVER = word_set("the a an your my our their ваш свой мой наш")
_ORDER_FREE = word_set("and or is are и или либо")
_PHRASE_WORDS = 3
_SHORT_ANSWER = 4


def rearrangements(
    expected: Answer, actual: Answer, rewritten: Sequence[tuple[Claim, Claim]]
) -> Iterator[Suspicion]:
    passages = [(old.words, new.words) for old, new in rewritten]
    if len(expected.claims) <= _SHORT_ANSWER:
        passages.append((tuple(expected.words), tuple(actual.words)))
    for found in filter(None, (_reversed_direction(expected, old, actual, new) for old, new in passages)):
        yield Suspicion(found, {"reversed_direction": 1})
    for found in filter(None, (_transposed_words(expected, old, actual, new) for old, new in rewritten)):
        yield Suspicion(found, {"transposed": 1})


def _directions(words: Sequence[Word], plain: str) -> dict[str, dict[str, Word]]:
    """The words that name where something comes from, and where it goes."""
    ends: dict[str, dict[str, Word]] = {"from": {}, "to": {}}
    role, room = "", 0
    for index, word in enumerate(words):
        before = words[index - 1] if index else word
        if (
            word.lemma in _SOURCE
            or (before.lemma, word.lemma) == ("instead", "of")
            or _is_russian_from(word, words[index + 1 : index + 2])
        ):
            role, room = "from", _PHRASE_WORDS
        elif word.lemma in _TARGET:
            role, room = "to", _PHRASE_WORDS
        elif word.is_content and room and not set(plain[before.end : word.start]) & set(",;.—"):
            ends[role][word.key] = word
            room -= 1
        elif word.lemma not in _PASSED_OVER:
            room = 0
    return ends


def _is_russian_from(word: Word, following: Sequence[Word]) -> bool:
    """«С карты» is from the card; «с картой» is with it."""
    if word.lemma not in ("с", "со") or not following:
        return False
    return not is_cyrillic(following[0].text) or any(
        p.tag.case == "gent" for p in parses(following[0].text.lower())
    )


def _reversed_direction(
    expected: Answer, old: Sequence[Word], actual: Answer, new: Sequence[Word]
) -> Finding | None:
    """From A to B that became from B to A."""
    was, now = _directions(old, expected.plain), _directions(new, actual.plain)
    old_keys, new_keys = {word.key for word in old}, {word.key for word in new}
    left = [key for key in was["from"] if key not in now["from"] and key not in was["to"] and key in new_keys]
    came = [key for key in now["from"] if key not in was["from"] and key not in now["to"] and key in old_keys]
    instead = any(word.lemma in ("instead", "вместо") for word in (*old, *new))
    for source in left:
        for target in came:
            crossings = (source in now["to"]) + (target in was["to"])
            # «Из» and "from" have other uses, so half a crossing counts only between names or with "instead".
            named = was["from"][source].text.istitle() and now["from"][target].text.istitle()
            if crossings + (named or instead) >= 2:
                one, other = _phrase(was["from"], left), _phrase(now["from"], came)
                text = msg("{one} and {other} traded places", expected.written(one), actual.written(other))
                return Finding("swap", text, one, other)
    return None


def _phrase(words: dict[str, Word], keys: Sequence[str]) -> tuple[int, int]:
    first = words[keys[0]]
    return first.start, max(words[key].end for key in keys if words[key].start - first.end < 12)


def _transposed_words(expected: Answer, old: Claim, actual: Answer, new: Claim) -> Finding | None:
    """A sentence that is unchanged but for two words in each other's place."""
    if len(old.words) != len(new.words):
        return None
    moved = [i for i, (a, b) in enumerate(zip(old.words, new.words, strict=True)) if a.key != b.key]
    if len(moved) != 2:
        return None
    first, second = moved
    one, other = old.words[first], old.words[second]
    if (one.key, other.key) != (new.words[second].key, new.words[first].key) or not (
        one.is_content and other.is_content
    ):
        return None
    between = old.words[first + 1 : second]
    if all(word.lemma in _ORDER_FREE or word.lemma in _PASSED_OVER for word in between):
        return None
    gap = expected.plain[one.end : other.start]
    if len(between) <= 2 * gap.count(",") + 1 and (
        "," in gap or any(word.lemma in _ORDER_FREE for word in between)
    ):
        return None  # items of one list
    # Russian words may move freely as long as they keep their endings.
    if (
        is_cyrillic(one.text)
        and one.text.lower() == new.words[second].text.lower()
        and all(word.is_content for word in between)
    ):
        return None
    span = new.words[first].start, new.words[second].end
    return Finding(
        "swap", msg("{one} and {other} traded places", one.text, other.text), (one.start, other.end), span
    )
