"""People's names: the evidence of the words themselves, added to that of their surroundings."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from turnproof.logs.curation.personal import name_cues as cues
from turnproof.logs.curation.personal import name_fields as fields
from turnproof.logs.curation.personal.foreign import in_their_language
from turnproof.logs.curation.personal.found import Context, Found, before
from turnproof.logs.curation.personal.lexicon import folded, look_up
from turnproof.logs.curation.personal.merchandise import is_merchandise, is_plainly_merchandise, takes_no_part
from turnproof.logs.curation.personal.name_cues import Candidate
from turnproof.logs.curation.personal.name_words import (
    NOT_NAMES,
    Token,
    adjoin,
    may_be_name,
    parts,
    runs,
    starts_sentence,
    tokens,
    weight,
)
from turnproof.logs.curation.personal.russian import TAGS
from turnproof.text.words import parses

#: Such as mia_li_3668, ivan.petrov, @masha and anna1990.
IDENTIFIER = re.compile(r"(?<![\w.])(?:(?<=@)\w+|[^\W_]++(?:[_.]+[^\W_]++)+|[^\W\d_]++\d++)")
_LOGIN = re.compile(r"(?:user ?(?:id|name)|login|handle|логин|ник)\W*(?:is )?$|@$", re.IGNORECASE)
_AND = re.compile(r"(?:'s|»)?,? (?:and|or|not|&|и|или|вместо|а|а не) «?")
_INITIALS = re.compile(r" [А-ЯЁ]\. ?[А-ЯЁ]\b")
_TITLE = re.compile(r"\b(?:mr|mrs|ms|mx|dr|prof|under)\.? $", re.IGNORECASE)
_ENOUGH = 2


#: A "bystander" is a person unless the talk is of goods. The rest of the dialog may yet show that any of the
#: last three is a person, a "thing" least easily.
Seems = Literal["person", "bystander", "doubtful", "merchandise", "thing"]


class Name(NamedTuple):
    seems: Seems
    parts: list[Found]


def names(text: str, context: Context) -> Iterator[Name]:
    words = tokens(text)
    if context.field in ("name", *TAGS) and fields.fills_name_field(words, context):
        yield Name("person", parts(words, context.field))
    elif context.field != "thing":
        if "name" in context.asked and (answer := fields.before_other_data(text, words)):
            yield Name("person", parts(answer))
            words = words[len(answer) :]
        words = list(in_their_language(text, words, context))
        possible = [
            may_be_name(text, word) or _is_put_as_name(text, word, previous, context)
            for previous, word in zip([None, *words], words, strict=False)
        ]
        yield from _in_lists(text, _candidates(text, words, possible), context)


def _candidates(text: str, words: Sequence[Token], possible: Sequence[bool]) -> Iterator[Candidate]:
    for run in runs(text, words, possible):
        previous = words[run.start - 1] if run.start else None
        following = words[run.stop] if run.stop < len(words) else None
        yield Candidate(text, words[run.start : run.stop], previous, following)


def _in_lists(text: str, candidates: Iterable[Candidate], context: Context) -> list[Name]:
    """Two names that "and" joins are of one kind."""
    judged: list[Name] = []
    for candidate in candidates:
        last = judged[-1] if judged and judged[-1].parts else None
        if not (last and _AND.fullmatch(text, last.parts[-1].end, candidate.run[0].start)):
            judged.append(_judged(candidate, context, None))
            continue
        # In "from Kit and Noah" it is the second name that tells what the first is.
        is_open = last.seems in ("doubtful", "thing") and _is_given_name(text, last)
        name = _judged(candidate, context, None if is_open else last.seems)
        if is_open and name.seems == "person":
            judged[-1] = last._replace(seems="person")
        judged.append(name)
    return judged


def _is_given_name(text: str, name: Name) -> bool:
    word = text[name.parts[0].start : name.parts[-1].end]
    entry = look_up(folded(word))
    return word.istitle() and entry.given and not entry.place and text[name.parts[0].start - 1] != "«"


def _is_put_as_name(text: str, word: Token, previous: Token | None, context: Context) -> bool:
    """An ordinary word where only a name would stand, as in "Mr Winter" and «Здравствуйте, Лан!»."""
    if fields.is_the_answer(text, word, context) or (
        previous and fields.ends_the_answer(text, previous, word, context)
    ):
        return True
    if not word.titled or word.is_grammar:
        return False
    if _INITIALS.match(text, word.end):
        return True
    if starts_sentence(text, word):
        return False
    if previous and adjoin(text, previous, word) and cues.is_person_noun(previous):
        is_noun = parses(word.key)[0].tag.POS == "NOUN" if word.russian else not previous.titled
        return word.text.istitle() and is_noun
    lead = before(text, word.start, 24)
    greeted = text[word.end : word.end + 1] in ("!", ".") and cues.GREETING.search(lead)
    return bool(greeted or cues.NAMING.search(lead) or (lead.endswith(" is ") and cues.RELATION.search(lead)))


def _judged(candidate: Candidate, context: Context, listed_with: Seems | None) -> Name:
    """`listed_with` is the name that "and" joins it to."""
    text, run = candidate.text, candidate.run
    if len(run) == 1 and fields.is_the_answer(text, run[0], context) and not run[0].entry.given:
        return Name("person", parts(run, "surname"))
    is_placed = listed_with == "person" or fields.follows_a_surname(candidate, is_asked=False)
    support = max(cues.support(candidate, context), 1.25 * is_placed)
    is_persona = context.role == "system" and cues.PERSONA.search(candidate.lead)
    is_no_customer = is_persona or cues.PET.search(candidate.lead)
    if is_no_customer or (support < _ENOUGH and cues.is_thing(candidate, support > 0)):
        return Name("thing", parts(run))
    evidence = sum(weight(text, word, len(run) == 1) for word in run)
    if run[0].russian and len(run) > 1 and {"given", "surname"} <= {p.kind for p in parts(run)}:
        evidence += 0.5 * all(word.entry.familiar for word in run)
    # Brands are so often surnames in English, and are written in Latin letters in Russian.
    if not run[0].russian and support < _ENOUGH and (context.russian or not support):
        has_given = any(word.entry.given or len(word.key) == 1 for word in run[:2])
        has_given |= len(run) > 1 and text[run[0].end] == "/" and run[0].entry.surname
        evidence *= has_given and (len(run) > 1 or not re.search("[а-я]", candidate.lead + candidate.rest))
    if not evidence and not run[0].titled:
        support = 0
    whole = _with_plain_surname(candidate, support > 0, "name" in context.asked)
    evidence += 0.75 * (len(whole) > len(run) and run[0].russian and not run[0].titled)
    # No list has all the world's names, and a user who writes two unknown words with capitals names someone.
    if context.role == "user" and len(run) > 1 and run[0].russian == context.russian:
        evidence += _ENOUGH * all(w.text.istitle() and not (w.entry.ordinary or w.entry.place) for w in run)
    is_enough = evidence + support >= _ENOUGH or (evidence and _is_rarely_anything_else(candidate, context))
    seems: Seems = "person" if is_enough else "doubtful"
    if run[0].titled and context.role != "data" and "name" not in context.asked:
        seems = _unless_sold(candidate, seems, support, listed_with)
    is_surname = len(whole) == 1 and _TITLE.search(candidate.lead) and not run[0].entry.given
    return Name(seems, parts(whole, "surname" if is_surname else None, sure=support > 0))


def _unless_sold(candidate: Candidate, seems: Seems, support: float, listed_with: Seems | None) -> Seems:
    # Goods may be a verb's subject too, but do not stand among personal data.
    is_unsupported = not support or (support < 1 and "\0" not in candidate.lead + candidate.rest)
    beside_goods = listed_with in ("merchandise", "thing")
    if is_plainly_merchandise(candidate) or (is_unsupported and is_merchandise(candidate, beside_goods)):
        return "merchandise"
    is_idle = not support and (listed_with == "bystander" or takes_no_part(candidate))
    return "bystander" if seems == "person" and is_idle else seems


def _is_rarely_anything_else(candidate: Candidate, context: Context) -> bool:
    """A listed name with a capital, which needs no other sign once goods and places are ruled out."""
    word, entry = candidate.run[0], candidate.run[0].entry
    is_chat = context.role in ("user", "assistant") and not context.foreign
    if not (is_chat and word.text.istitle()) or entry.frequent:
        return False
    inside = not starts_sentence(candidate.text, word)
    if word.russian:
        return entry.surname and inside and not entry.ordinary and (entry.familiar or not entry.place)
    return entry.given and not (entry.place or context.russian) and (inside or not entry.ordinary)


def _with_plain_surname(candidate: Candidate, supported: bool, is_asked: bool) -> Sequence[Token]:
    """With a neighbour that only its capital marks, as in «Анна Заяц» and "Dana Winter"."""
    text, run, previous, following = candidate

    def fits(word: Token) -> bool:
        in_capitals = word.text.isupper() and run[0].text.isupper() and not text.isupper()
        return (word.text.istitle() or in_capitals) and len(word.key) > 2 and not word.is_grammar

    def is_typed_surname(word: Token) -> bool:
        """«Лапин», «щеглов» and «соболь», from someone who uses no capitals."""
        if not word.russian or word.titled or run[0].titled or word.is_grammar:
            return False
        tags = [parse.tag for parse in parses(word.key)]
        if word.key.endswith(("ов", "ев", "ин")) and all("plur" in tag or "Poss" in tag for tag in tags):
            return True
        is_creature = any({"NOUN", "anim", "nomn"} in tag for tag in tags)
        # A creature right after a name is otherwise the subject of a verb that follows.
        after = tokens(text, word.end, word.end + 20)[:1]
        ends = cues.ends_phrase(text, word) or all(each.is_grammar for each in after)
        return is_creature and word is following and ends

    has_surname = any(not (word.entry.given or word.entry.patronymic) and len(word.key) > 1 for word in run)
    if following and len(run[-1].key) > 1 and adjoin(text, run[-1], following):
        wanted = not has_surname or (supported and cues.ends_phrase(text, following))
        if wanted and (fits(following) or is_typed_surname(following)):
            return [*run, following]
    if has_surname or not (previous and previous.russian and adjoin(text, previous, run[0])):
        return run
    if is_typed_surname(previous) or fields.follows_a_surname(candidate, is_asked):
        return [previous, *run]
    if fits(previous):
        is_noun = parses(previous.key)[0].tag.POS in ("NOUN", "ADJF") and not cues.is_person_noun(previous)
        if not starts_sentence(text, previous) or (is_noun and len(run) > 1):
            return [previous, *run]
    return run


def in_identifiers(text: str, context: Context) -> Iterator[Found]:
    for match in IDENTIFIER.finditer(text):
        words = [w for w in tokens(text, *match.span()) if len(w.key) > 1 and w.key not in NOT_NAMES]
        named = [word for word in words if word.entry.is_name and not word.text.isupper()]
        rare = [word for word in named if not word.entry.ordinary]
        lead, numbered = before(text, match.start(), 24), match[0][-1].isdigit()
        has_given = any(word.entry.given for word in named)
        if context.field == "login" or _LOGIN.search(lead):
            personal = bool(rare) or (has_given and len(named) > 1) or lead.endswith("@")
        elif "_" in match[0]:
            telling = any(
                (len(w.key) > 5 and not w.entry.place) or (w.entry.given and w.entry.familiar and numbered)
                for w in rare
            )
            personal = telling or (has_given and len(named) > 1 and (numbered or bool(rare)))
        else:
            personal = match[0].islower() and has_given and len(rare) > 1
        if personal and len(words) == 2 and words[0].entry.given and numbered and match[0].islower():
            yield from parts(words)
        elif personal:
            yield from parts([w for w in words if w in named or (w.text.islower() and not w.entry.ordinary)])
