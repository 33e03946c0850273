"""Names that their place shows, even as ordinary words: a key's value, or the answer to a question."""

from collections.abc import Sequence

from turnproof.logs.curation.personal import name_cues as cues
from turnproof.logs.curation.personal.found import Context, before
from turnproof.logs.curation.personal.labels import is_label
from turnproof.logs.curation.personal.name_cues import Candidate
from turnproof.logs.curation.personal.name_words import SHORT_SURNAMES, Token, adjoin
from turnproof.text.words import FUNCTION_WORDS, parses

_PLACEHOLDERS = ("unknown", "null", "none", "string")


def fills_name_field(words: Sequence[Token], context: Context) -> bool:
    """Such a key may also hold "Guest", an id or a whole sentence."""
    if not 0 < len(words) <= 6 or any(word.key in _PLACEHOLDERS for word in words):
        return False
    if context.field != "name":
        return len(words) <= 3
    return FUNCTION_WORDS.isdisjoint(word.text for word in words) and any(
        word.entry.is_name or (word.text.istitle() and not word.entry.ordinary) for word in words
    )


def before_other_data(text: str, words: Sequence[Token]) -> Sequence[Token]:
    """The two ordinary words that open the answer "river stone 1/14/99"."""
    pair = words[:2]
    if len(pair) < 2 or pair[0].start or not adjoin(text, *pair) or "\0" not in text[pair[1].end :][:3]:
        return ()
    may_be = all(w.entry.ordinary and not (w.is_grammar or w.entry.human or is_label(w.key)) for w in pair)
    return pair if may_be and pair[1].entry.surname else ()


def is_the_answer(text: str, word: Token, context: Context) -> bool:
    """The one word that answers a question about a surname, alone or in a list."""
    if "surname" not in context.asked or word.is_grammar:
        return False
    opens = not word.start or (
        word.titled and text[word.start - 2 : word.start] == ", " and not word.entry.place
    )
    alone = len(text) - word.end < 2
    if not opens or not (alone or text[word.end] == ",") or is_label(word.key):
        return False
    if word.russian:
        tag = parses(word.key)[0].tag
        return {"NOUN", "nomn"} in tag or ({"ADJF", "nomn"} in tag and word.titled)
    return (alone and word.titled) or word.entry.is_name


def ends_the_answer(text: str, given: Token, word: Token, context: Context) -> bool:
    """«Кристина ли», where the two words are all the answer."""
    is_all = "name" in context.asked and not given.start and len(text) - word.end < 2
    may_be = (
        given.entry.given and not given.entry.ordinary and (word.key in SHORT_SURNAMES or word.entry.thing)
    )
    return is_all and may_be and adjoin(text, given, word)


def follows_a_surname(candidate: Candidate, is_asked: bool) -> bool:
    """«Лисица Артур Олегович», as a form is filled in: in answer to a question, or after other data."""
    text, run, word, _ = candidate
    if not (word and word.russian and adjoin(text, word, run[0])):
        return False
    lead = before(text, word.start, 4)
    is_asked |= not lead and "\0" in candidate.rest[:3]
    is_field = ("\0" in lead and lead[-1] in " \0") or (is_asked and (not lead or lead.endswith(", ")))
    is_alike = word.titled == run[0].titled and cues.ends_phrase(text, run[-1])
    is_noun = any("nomn" in parse.tag and parse.tag.POS in ("NOUN", "ADJF") for parse in parses(word.key)[:2])
    is_relation = bool(cues.RELATION.search(word.key)) or (cues.is_person_noun(word) and not is_asked)
    return is_field and is_alike and is_noun and not (word.is_grammar or is_relation or is_label(word.key))
