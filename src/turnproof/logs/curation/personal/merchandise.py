"""Brands, titles and their authors: names to all appearance, which belong to what is sold."""

import re

from turnproof.logs.curation.personal.labels import is_label
from turnproof.logs.curation.personal.lexicon import brand_key, brands, is_common_surname, is_famous, listed
from turnproof.logs.curation.personal.name_cues import Candidate, ending, is_person_noun
from turnproof.logs.curation.personal.name_words import Token, adjoin, starts_sentence
from turnproof.text.words import parses

_NOUN_END = "(?:[аыуеиь]|ов|ами|ой|ий|ом)?(?: про)?"
_WORK = ending(
    rf"""
    (?:book|novel|album|song|film|movie|series|concert|edition|season|episode|biography)s? (?:of|by|like)
    (?:any|some)thing by|(?:perfume|fragrance|bottle|pair|can|pack|box|glass)(?:e?s)? (?:of|by)
    (?:книг|книжк|роман(?=[аыуе])|концерт|фильм|сериал|альбом|песн|спектакл|выставк|стих|сказк){_NOUN_END}
    (?:повест|сборник|картин|пьес|опер|балет|стендап|аудиокниг|детектив|сочинени|дух|аромат){_NOUN_END}""",
    " ",
)
#: What is done to goods and works, or by those who perform, and hardly ever concerns a customer.
_TRADED = ending(
    r"""
    (?:stock|sell|sold|watch|stream|rent|borrow|wear|drink|play|read|preorder)(?:s|ed|ing)?
    (?:listen\w*|similar|tickets|sequel|subscri\w+) to|starring|featuring|fan of
    купи(?:ть|те)?|куплю|прода[её]те|завезли|(?:по)?смотреть|(?:по|про)?читать|(?:по)?слушать|выступ\w+|по[её]т
    в наличии|похож\w+ на""",
    " ",
)
#: A member of staff may follow these as well, but is not named in full.
_OFFERED = ending(
    r"(?:you|we)(?: \w+)? (?:have|got|carry|do|offer)|(?:tickets|seats) for|есть|билет(?:ы|а|ов) на", " "
)
_AMONG_PEOPLE = re.compile(r" (?:(?:on|in) (?:the|your|our) [a-z]|on file|as|at|down|\w+ed|в|среди|у)")
_SOLD = re.compile(
    r"(?:'s)? (?:(?:is |are |back |still )*(?:in stock|on (?:sale|offer)|sold out|showing)|costs?"
    r"|in (?:size|(?:hard|paper)back)|(?:есть )?в наличии|стоит \d|\d+ ?(?:ml|мл)\b)"
)
_DESCRIBED = re.compile(r"\b(?:(an?|\d)|the|my|your|our) \w+ $", re.IGNORECASE)
_COMPLETION = re.compile(r"(?:'s)? (?:(?:and|&|the|и) )?[A-ZА-ЯЁ]\w+(?:'s)?")
_RUSSIAN_SURNAME = re.compile(r"(?:ов|ев|ин|ск|енк|ян|[ую]к|ич|дзе|швили)(?:[аоуы]|ым|ой|ий|ая)?$")
#: «Доставка» and «заявление» are actions and papers, and the name after them is a heading's.
_ACTION = re.compile(r"(?:ни[еяю]|ци[яию]|ост[ьи]|ств[оа]|(?:[ая]вк|об|ьб|ат)[ауы]|ись)$")
#: Where one of several goods may stand. Anything is done to people, and they may do anything.
_CHOICE = ending(
    r"""
    have|offer|recommend|suggest|prefer|like|use|is|not|or|in|also|switch(?:ed)? to|\dx?
    есть|привезли|(?:по)?совету\w+|рекоменду\w+|или|не|лучше|ещ[её]|а|беру|возьму|вроде|типа""",
    ",? ",
)
_NO_ACT = re.compile(r"[,.?!]|$| (?:(?:is|are)(?! \w+(?:ing|ed)\b)|or|in|instead|too|not|и|или|тоже)\b")


def is_plainly_merchandise(candidate: Candidate) -> bool:
    """Whatever else the words around say, as in «концерт Леонида Агутина»."""
    first, *others = candidate.run
    # «Книга Маши» is hers.
    is_author = _WORK.search(candidate.lead) and (others or not first.entry.given)
    return _may_be_sold(candidate) and bool(is_author or _ends_a_listed_name(candidate))


def is_merchandise(candidate: Candidate, beside_goods: bool) -> bool:
    """For a name that nothing around it calls a person. It is `beside_goods` if a list joins it to some."""
    text, run, _, following = candidate
    lead = candidate.lead
    if not _may_be_sold(candidate):
        return False
    if _TRADED.search(lead) or (_SOLD.match(candidate.rest) and not lead.endswith(("для ", "for ", "у "))):
        return True
    if _is_everyman(candidate):
        return False
    if beside_goods or _is_listed(candidate):
        return True
    beside = following if following and adjoin(text, run[-1], following) else None
    is_offered = _OFFERED.search(lead) and not _AMONG_PEOPLE.match(candidate.rest)
    if (len(run) > 1 or (beside and beside.titled)) and (is_offered or lead.endswith("«")):
        return True
    return _follows_its_kind(candidate) if run[0].russian else _is_in_noun_phrase(candidate, beside)


def takes_no_part(candidate: Candidate) -> bool:
    """Whether the name neither acts nor has anything done to it, so that only the topic can tell."""
    text, run, _, _ = candidate
    if not _may_be_sold(candidate) or _is_everyman(candidate) or "\0" in candidate.lead + candidate.rest:
        return False
    is_choice = _CHOICE.search(candidate.lead) or (
        starts_sentence(text, run[0]) and candidate.rest[:1] == " "
    )
    is_listed = candidate.rest.startswith(" and ") and not starts_sentence(text, run[0])
    return bool(is_choice and (is_listed or _NO_ACT.match(candidate.rest)))


def _may_be_sold(candidate: Candidate) -> bool:
    run = candidate.run
    return run[0].text.istitle() and not any(word.entry.patronymic or len(word.key) == 1 for word in run)


def _is_everyman(candidate: Candidate) -> bool:
    """Too many are called John Smith for the name to mean a brand."""
    given = [word for word in candidate.run if word.entry.given and word.entry.familiar]
    return bool(given) and any(is_common_surname(word.key) for word in candidate.run if word is not given[0])


def _is_undeclined(word: Token) -> bool:
    """Brands stay in the nominative where a person's name would not."""
    tags = [parse.tag for parse in parses(word.key) if parse.is_known and "plur" not in parse.tag]
    cases = {tag.case for tag in tags if "Name" in tag or "Surn" in tag}
    return "nomn" in cases if cases else word.key[-1] not in "уею"


def _is_listed(candidate: Candidate) -> bool:
    """Perhaps with a word after it, as in "Peter Pan", or by its make alone, as in «Киа Рио»."""
    first, *others = candidate.run
    phrases = _phrases(candidate, first.start)
    if any(map(is_famous, phrases)):
        return True
    if (first.entry.familiar or first.entry.given) and not others:
        del phrases[0]
        # «Для Касперского».
        if first.russian and not (first.entry.given or is_common_surname(first.key)):
            phrases.append(parses(first.key)[0].normal_form)
    elif not (first.entry.familiar or any(word.entry.surname for word in others)):
        phrases.append(first.text)
    return any(brand_key(phrase) in brands() for phrase in phrases)


def _ends_a_listed_name(candidate: Candidate) -> bool:
    """As in "Trader Joe's" and "Mr Bean", whose first words would otherwise announce a person."""
    _, run, previous, _ = candidate
    if not (previous and previous.titled) or any(is_common_surname(word.key) for word in run):
        return False
    phrases = _phrases(candidate, previous.start)
    return any(is_famous(phrase) or brand_key(phrase) in brands() for phrase in phrases)


def _phrases(candidate: Candidate, start: int) -> list[str]:
    """The text up to the name's end, and up to the ends of what may complete it."""
    text, run, _, following = candidate
    ends = [run[-1].end]
    # "Wendy's order" is Wendy's.
    if candidate.rest.startswith("'s") and not (following and following.entry.thing):
        ends.append(run[-1].end + 2)
    if completed := _COMPLETION.match(candidate.rest):
        ends.append(run[-1].end + completed.end())
    return [text[start:end] for end in ends]


def _follows_its_kind(candidate: Candidate) -> bool:
    """«Кроссовки Стэн Смит». Their owner would be in the genitive."""
    text, run, previous, _ = candidate
    if not (previous and previous.entry.thing and adjoin(text, previous, run[0])):
        return False
    if is_label(previous.key) or _ACTION.search(previous.key):
        return False
    if len(run) > 1 and any(_RUSSIAN_SURNAME.search(word.key) for word in run if not word.entry.given):
        return False
    return _is_undeclined(run[0]) and (
        len(run) > 1 or not run[0].entry.given or "Fixd" in parses(run[0].key)[0].tag
    )


def _is_in_noun_phrase(candidate: Candidate, following: Token | None) -> bool:
    """As in "a used Gibson", "your Chase card" and "Peter Rabbit"."""
    _, run, previous, _ = candidate
    if previous and (described := _DESCRIBED.search(candidate.lead)):
        is_adjective = previous.entry.ordinary and not (previous.is_grammar or is_person_noun(previous))
        return is_adjective and (not previous.entry.thing or bool(described[1] and len(run) > 1))
    if not following or not following.entry.thing:
        return False
    if following.titled:
        return len(run) == 1 and following.key not in listed("last")
    return previous is not None and previous.key in ("my", "your", "our")
