"""All the facts of an answer."""

from turnproof.text.answer import Answer
from turnproof.text.values.codes import codes, links, phones
from turnproof.text.values.dates import dates, named_days
from turnproof.text.values.fact import Fact
from turnproof.text.values.names import names
from turnproof.text.values.numerals import Spelling
from turnproof.text.values.quantities import quantities
from turnproof.text.values.times import times


def find_facts(
    answer: Answer, known_names: frozenset[str] = frozenset(), *, with_names: bool = True
) -> list[Fact]:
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
    if with_names and answer.is_russian_or_english:
        facts += names(answer, [fact.span for fact in facts], known_names)
    return sorted(
        (fact for fact in facts if answer.claim_at(fact.span[1] - 1) or fact.firm),
        key=lambda fact: fact.span,
    )
