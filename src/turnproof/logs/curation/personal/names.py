"""People's names: the evidence of the words themselves, added to that of their surroundings."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from turnproof.logs.curation.personal import name_cues as cues
from turnproof.logs.curation.personal.foreign import in_their_language
from turnproof.logs.curation.personal.found import Context, Found, before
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
from turnproof.text.words import FUNCTION_WORDS, parses

#: Such as mia_li_3668, ivan.petrov, @masha and anna1990.
IDENTIFIER = re.compile(r"(?<![\w.])(?:(?<=@)\w+|[^\W_]++(?:[_.]+[^\W_]++)+|[^\W\d_]++\d++)")
_LOGIN = re.compile(r"(?:user ?(?:id|name)|login|handle|логин|ник)\W*(?:is )?$|@$", re.IGNORECASE)
_AND = re.compile(r",? (?:and|&|и) ")
_INITIALS = re.compile(r" [А-ЯЁ]\. ?[А-ЯЁ]\b")
_TITLE = re.compile(r"\b(?:mr|mrs|ms|mx|dr|prof|under)\.? $", re.IGNORECASE)
_PLACEHOLDERS = ("unknown", "null", "none", "string")
_ENOUGH = 2


class Name(NamedTuple):
    #: The rest of the dialog may yet show that a doubtful name, or even a thing, is a person.
    seems: Literal["person", "doubtful", "thing"]
    parts: list[Found]


def names(text: str, context: Context) -> Iterator[Name]:
    words = tokens(text)
    if context.field in ("name", *TAGS) and _fills_name_field(words, context):
        yield Name("person", parts(words, context.field))
    elif context.field != "thing":
        words = list(in_their_language(text, words, context))
        possible = [
            may_be_name(text, word) or _is_put_as_name(text, word, previous, context)
            for previous, word in zip([None, *words], words, strict=False)
        ]
        person_end = -1
        for run in runs(text, words, possible):
            previous = words[run.start - 1] if run.start else None
            following = words[run.stop] if run.stop < len(words) else None
            listed = person_end >= 0 and bool(_AND.fullmatch(text, person_end, words[run.start].start))
            name = _judged(Candidate(text, words[run.start : run.stop], previous, following), context, listed)
            person_end = name.parts[-1].end if name.seems == "person" and name.parts else -1
            yield name


def _fills_name_field(words: Sequence[Token], context: Context) -> bool:
    """Such a key may also hold "Guest", an id or a whole sentence."""
    if not 0 < len(words) <= 6 or any(word.key in _PLACEHOLDERS for word in words):
        return False
    if context.field != "name":
        return len(words) <= 3
    return FUNCTION_WORDS.isdisjoint(word.text for word in words) and any(
        word.entry.is_name or (word.text.istitle() and not word.entry.ordinary) for word in words
    )


def _is_the_answer(text: str, word: Token, context: Context) -> bool:
    """The one word that answers a question about a surname, or opens the list that does."""
    if "surname" not in context.asked or word.start or word.is_grammar:
        return False
    alone = len(text) - word.end < 2
    if word.russian:
        return (alone or text[word.end] == ",") and {"NOUN", "nomn"} in parses(word.key)[0].tag
    return (alone and word.titled) or ((alone or text[word.end] == ",") and word.entry.is_name)


def _is_put_as_name(text: str, word: Token, previous: Token | None, context: Context) -> bool:
    """An ordinary word where only a name would stand, as in "Mr Winter" and «Здравствуйте, Лан!»."""
    if _is_the_answer(text, word, context):
        return True
    if not word.titled or word.is_grammar:
        return False
    if _INITIALS.match(text, word.end):
        return True
    if starts_sentence(text, word):
        return False
    if previous and adjoin(text, previous, word) and cues.is_person_noun(previous):
        return word.text.istitle() and parses(word.key)[0].tag.POS == "NOUN"
    lead = before(text, word.start, 24)
    greeted = text[word.end : word.end + 1] in ("!", ".") and cues.GREETING.search(lead)
    return bool(greeted or cues.NAMING.search(lead))


def _judged(candidate: Candidate, context: Context, listed: bool) -> Name:
    """It is `listed` if "and" joins it to a person."""
    text, run = candidate.text, candidate.run
    if len(run) == 1 and _is_the_answer(text, run[0], context) and not run[0].entry.given:
        return Name("person", parts(run, "surname"))
    support = max(cues.support(candidate, context), 1.25 * listed)
    is_persona = context.role == "system" and cues.PERSONA.search(candidate.lead)
    if is_persona or (support < _ENOUGH and cues.is_thing(candidate, support > 0)):
        return Name("thing", parts(run))
    evidence = sum(weight(text, word, len(run) == 1) for word in run)
    if run[0].russian and len(run) > 1 and {"given", "surname"} <= {p.kind for p in parts(run)}:
        evidence += 0.5 * all(word.entry.familiar for word in run)
    # Brands are so often surnames in English, and are written in Latin letters in Russian.
    if not run[0].russian and support < _ENOUGH and (context.russian or not support):
        has_given = any(word.entry.given or len(word.key) == 1 for word in run[:2])
        evidence *= has_given and (len(run) > 1 or not re.search("[а-я]", candidate.lead + candidate.rest))
    if not evidence and not run[0].titled:
        support = 0
    whole = _with_plain_surname(candidate, support > 0)
    evidence += 0.75 * (len(whole) > len(run) and run[0].russian and not run[0].titled)
    # No list has all the world's names, and a user who writes two unknown words with capitals names someone.
    if context.role == "user" and len(run) > 1 and run[0].russian == context.russian:
        evidence += _ENOUGH * all(w.text.istitle() and not (w.entry.ordinary or w.entry.place) for w in run)
    seems: Literal["person", "doubtful"] = "person" if evidence + support >= _ENOUGH else "doubtful"
    is_surname = len(whole) == 1 and _TITLE.search(candidate.lead) and not run[0].entry.given
    return Name(seems, parts(whole, "surname" if is_surname else None, sure=support > 0))


def _with_plain_surname(candidate: Candidate, supported: bool) -> Sequence[Token]:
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
    if is_typed_surname(previous):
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
