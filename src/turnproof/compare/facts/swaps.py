"""Values that are all still there, but have traded places."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping

from turnproof.compare.facts.setting import Setting
from turnproof.compare.finding import Finding
from turnproof.compare.suspicion import Features, Suspicion
from turnproof.messages import msg
from turnproof.text.answer import Claim
from turnproof.text.values.fact import Fact
from turnproof.text.words import word_set

_RIVALS = 12
_LISTING = word_set("and or и или либо on in at в во на по к the a с")


def swapped_facts(
    expected: Setting, actual: Setting, matched: Mapping[Fact, Fact], unchanged: Container[Claim]
) -> Iterator[Suspicion]:
    groups = defaultdict(list)
    for old in expected.facts:
        if (
            old in matched
            and expected.answer.claim_at(old.span[0]) not in unchanged
            and (old.firm or old.group in ("day", "count"))
        ):
            groups[old.group].append(old)
    for olds in groups.values():
        for index, one in enumerate(olds):
            for other in olds[index + 1 : index + _RIVALS]:
                if one.readings == other.readings:
                    continue
                if signs := _crossing(expected, actual, (one, other), (matched[one], matched[other])):
                    first, second = (expected.answer.written(fact.span) for fact in (one, other))
                    text = msg("{one} and {other} traded places", first, second)
                    finding = Finding("swap", text, one.span, matched[other].span)
                    yield Suspicion(finding, {"swapped": 1, "is_name": one.kind == "name", **signs}, one)


def _crossing(
    expected: Setting, actual: Setting, olds: tuple[Fact, Fact], news: tuple[Fact, Fact]
) -> Features:
    """A word that stood by one value and now stands by the other speaks for a swap; the rest, against."""
    if _listed_together(expected, *olds) or _listed_together(
        actual, *sorted(news, key=lambda fact: fact.span)
    ):
        return {}
    if _between(expected, *olds) == _between(actual, *news) != []:
        return {}
    things = [_thing_counted(expected, fact) for fact in olds] + [
        _thing_counted(actual, fact) for fact in news
    ]
    if all(things) and things[0] != things[1]:
        # "2 beds and 1 bath": the rest of the sentence belongs to both.
        crossed_things = things[0] == things[3] or things[1] == things[2]
        plainly = crossed_things and things[0] != things[2] and things[1] != things[3]
        return {"crossed": 1, "crossed_both_ways": 1, "crossed_share": 1} if plainly else {}
    old, rival = (expected.around(fact) for fact in olds)
    new, new_rival = (actual.around(fact) for fact in news)
    leanings = [
        (old.get(term, 0) - rival.get(term, 0), new.get(term, 0) - new_rival.get(term, 0))
        for term in (old.keys() | rival.keys()) & (new.keys() | new_rival.keys())
    ]
    straight = sum(was * now for was, now in leanings if was * now > 0)
    there = -sum(was * now for was, now in leanings if was > 0 > now)
    back = -sum(was * now for was, now in leanings if now > 0 > was)
    crossed = there + back
    if crossed < 0.2 or straight > crossed:
        return {}
    return {
        "crossed": min(crossed, 1.5),
        "crossed_both_ways": min(1, 3 * min(there, back)),
        "crossed_share": (crossed - straight) / (crossed + straight),
    }


def _between(setting: Setting, first: Fact, second: Fact) -> list[str]:
    return [word.key for word in setting.answer.words_in((first.span[1], second.span[0]))]


def _thing_counted(setting: Setting, fact: Fact) -> str | None:
    word = next(iter(setting.beside(fact)[1]), None)
    if fact.group != "count" or not word or not word.is_content or setting.fact_at(word):
        return None
    return None if setting.answer.plain[fact.span[1] : word.start].strip(" -") else word.key[:3]


def _listed_together(setting: Setting, first: Fact, second: Fact) -> bool:
    """In "Monday, Wednesday and Friday" the order means nothing."""
    if second.span[0] - first.span[1] > 100 or setting.answer.claim_at(
        first.span[0]
    ) is not setting.answer.claim_at(second.span[0]):
        return False
    between = setting.answer.words_in((first.span[1], second.span[0]))
    gap = setting.answer.plain[first.span[1] : second.span[0]]
    if not all(
        word.lemma in _LISTING or ((fact := setting.fact_at(word)) and fact.group == first.group)
        for word in between
    ):
        return False
    return "," in gap or any(word.lemma in ("and", "or", "и", "или", "либо") for word in between)
