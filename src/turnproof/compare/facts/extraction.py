"""All the facts of an answer."""

from turnproof.compare.facts.codes import codes, links, phones
from turnproof.compare.facts.dates import dates, named_days
from turnproof.compare.facts.fact import Fact
from turnproof.compare.facts.names import names
from turnproof.compare.facts.numerals import Spelling
from turnproof.compare.facts.quantities import quantities
from turnproof.compare.facts.times import times
from turnproof.compare.prose.answer import Answer


def find_facts(answer: Answer, known_names: frozenset[str] = frozenset()) -> list[Fact]:
    """In the order of the text. Other languages than Russian and English yield what is written in digits."""
    spelling = Spelling(answer)
    english = answer.language != "Russian" and answer.is_russian_or_english
    # Each reader strikes out what it has read, so the order goes from the most particular to the least.
    facts = [*links(spelling), *dates(spelling, month_first=english)]
    if answer.is_russian_or_english:
        facts += named_days(spelling)
    facts += [
        *times(spelling),
        *phones(spelling),
        *codes(spelling),
        *quantities(spelling, decimal_comma=not english),
    ]
    facts += [Fact("id", span, "varying", (("varying", pattern),)) for span, pattern in answer.varied]
    if answer.is_russian_or_english:
        facts += names(answer, [fact.span for fact in facts], known_names)
    return sorted(
        (fact for fact in facts if answer.sentence_at(fact.span[1] - 1) or fact.firm),
        key=lambda fact: fact.span,
    )
