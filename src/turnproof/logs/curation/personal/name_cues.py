"""What the words around a possible name say: that a person is meant, or a product or a place."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from turnproof.logs.curation.personal.found import Context, before
from turnproof.logs.curation.personal.lexicon import (
    english,
    is_common_russian_name,
    look_up,
    short_name_forms,
)
from turnproof.logs.curation.personal.name_words import Token, adjoin, starts_sentence
from turnproof.text.words import parses


def ending(lines: str, gap: str = r"[\s:*,=—-]*") -> re.Pattern[str]:
    alternatives = "|".join(line.strip() for line in lines.strip().splitlines())
    return re.compile(rf"(?<![^\W_])(?:{alternatives}){gap}\Z", re.IGNORECASE)


NAMING = ending(
    r"""
    (?:my|his|her|their|full|first|last|given|family|middle|maiden|legal|'s)[ _]?name(?: is|'s| was)?
    s?he(?:'s| is| was) (?:called|named)
    name's|surname(?: is)?|(?:under|in) the name(?: of)?|(?:mr|mrs|ms|mx|dr|prof)\.?
    фио|фамили[яиюей]+|отчество|зовут|зовите меня|на имя|мо[её] имя|г-ж[аеи]|г-н[ау]?|господин\w*|госпож\w+"""
)
GREETING = ending(
    r"""
    hi|hello|hey|dear|thanks|thank you|welcome(?: back)?|sorry|morning|afternoon|evening|regards|sincerely
    birthday|congrat\w+|рождения|cheers|best|love|yours|целую|обнимаю|привет|здравствуйте|спасибо
    добр\w+ (?:день|вечер|утро)|уважаем\w+
    с уважением""",
    r"[\s,!]+",
)
PERSONA = ending(r"you are|you're|your name is|тебя зовут|вас зовут|ты")
_PERSON = ending(
    r"""
    names?(?: is)?|i am|i'?m|this is|it'?s|call me|under|signed|attn|ask for|love from
    (?:signed(?: for)?|delivered|collected|seen|told|served) by|(?:spoke|talked|speak\w*) (?:to|with)
    как\w+-то|нек(?:ий|ая)|имя|это|я|меня|спроси\w*|спросит|подпись|ип
    (?:\w*оформ|запис|запиш|\w*брон|зарегистрир|заказ|договор|доверенност)\w* на"""
)
RELATION = ending(
    r"""
    wife|husband|son|daughter|m[ou]m|mother|dad|father|brother|sister|friend|partner|colleague|boss|spouse
    (?:grand|step)\w+|aunt|uncle|cousin|niece|nephew|fianc\w+|(?:girl|boy)friend|neighbou?r|\w+mate|child
    in-law
    miss|doctor|nurse|baby|kid|landlord|tenant|teacher|stylist|therapist|dentist|assistant|engineer|carer
    (?:passenger|guest|patient|recipient|customer|client|driver|courier|agent|manager|technician
    payee)s?(?: \d| is)?
    \w*holder(?: is)?
    (?:жен|муж|сын|мам|пап|брат|сестр|бабушк|дедушк|подруг|друг|коллег|дочк|внук|внучк|сосед|соседк)(?:[аеуы]|о[йм]|ем)?
    доч(?:ь|ери)|мать|отец|(?:получател|клиент|пациент|пассажир)\w{0,3}"""
)
_THING = ending(
    r"""
    the|an?|these|those|new|some|two|brand|model|plan|hotel|album|movie|film|song|called|saint|st\.
    san|santa
    fort|lake|ordered|bought|buy|purchased|(?:colou?r|size|style|material
    scent|flavou?r)\W*
    (?:тариф|пакет|опци|букет|модел|бренд|марк|коллекци|сери|программ|акци|магазин|салон|ресторан)[а-я]{0,2}
    (?:отел|гостиниц|клиник|пицц|салат|торт|книг|фильм|спектакл|станци|метро|аэропорт|театр|парк)[а-я]{0,2}
    (?:музе|город|банк|улиц|проспект|площад|автомобил|сорт|конфет|концерт|санатори|район)[а-я]{0,2}
    авто|машина|кафе|жк|тц|трц|ооо|имени|им\.|м\.|ул\.|пос\.|(?<!\d )г\.|сел[оае]|пос[её]л\w+|деревн\w""",
    r"[ *]*[«\"“]?",
)
#: What names a pet names no customer.
PET = ending(
    r"""
    (?:dog|cat|pup|puppy|kitten|rabbit|horse|pet)(?:'s name)?(?: is)?(?: called| named)?
    (?:кот[ау]?|кошк\w|кот[её]н\w+|собак\w|пс[ау]|п[её]с|щен[ок]\w+|питом\w+)(?: зовут| по кличке)?
    кличк\w""",
    "[ :]+",
)
_OWNED = ending("my|your|our|his|her", " ")
_WHERE = ending("in|to|from|at|via|near|of|and|в|во|из|до|под|через", " ")
_SHOP = ending("at|in|on|from|via", " ")
_THING_AFTER = re.compile(
    r" (?:\d{1,3}\b(?![ .,/:-]?\d| [а-яa-z])|(?:pro|max|plus|mini|ultra|air|airport|station|hotel|inn|bank"
    r"|store|street|park|hospital|cent(?:er|re)|airlines?|university|school|branch|plan|collection|плюс)\b)",
    re.IGNORECASE,
)
_PERSON_AFTER = re.compile(r" (?:here|speaking|family|party|household|беспокоит|привет)\b")
_OPENING_QUOTE = re.compile(r"""(?:«[\w ]*|“(?:\w+ )?|")$""")
_ABOUT_NAMES = re.compile(r"\b(?:(?:sur)?names?|spel[lt]\w*|фамили\w+|имен[иа]|имя|фио)\b", re.IGNORECASE)
_CLOSING_QUOTE = re.compile(r"(?: [\w+]+){0,2}[»\"”]")
_STATE_AFTER = re.compile(r", (?:[A-Z]{2}\b|[A-Z][a-z]+(?: [A-Z][a-z]+)?,? \0)")
_ACTS = re.compile(
    r" (?:will|said|told|called|asked|wants|promised|and I|(?:сказал|обещал|звонил|просил)а?)\b"
)
_CLOSES = re.compile(r"\**(?:[,.!?;/)\n\"”»]| ?[\0\x01(/+\d]| and | и |\s*$)")
_APART = re.compile(r"(?:[,:;/\0\x01\d—-]|\b(?:and|for|to|и|на|для|к|у)) ?$")
# A finder that ran earlier left \0 in place of personal data, and \1 in place of a thing or another date.
_DATA_AFTER = re.compile(r"(?:[ ,(<:/+-]{1,4}| (?:on|at) [(+]?)\0")
_FIELD_BEFORE, _FIELD_AFTER = re.compile(r"(?:^|[\0,] )$"), re.compile(r",? \0|,|\.?$")
_DATA_OR_BREAK_BEFORE = re.compile(r"(?:[\0\x01][ ,]{1,2}|(?:\n|[.!?] )[—-]? ?)$")


class Candidate(NamedTuple):
    text: str
    run: Sequence[Token]
    previous: Token | None
    following: Token | None

    @property
    def lead(self) -> str:
        return before(self.text, self.run[0].start, 32)

    @property
    def rest(self) -> str:
        return self.text[self.run[-1].end : self.run[-1].end + 30]


def ends_phrase(text: str, word: Token) -> bool:
    return bool(_CLOSES.match(text, word.end))


def support(candidate: Candidate, context: Context) -> float:
    """How far the words around say that a person is meant, on the scale of a word's `weight`."""
    text, run, previous, _ = candidate
    lead, rest, first = candidate.lead, candidate.rest, run[0]
    closes = ends_phrase(text, run[-1])
    if NAMING.search(lead):
        return 2
    if "name" in context.asked and (closes or len(run) > 1):
        if not lead.strip():
            return 1.25 if first.entry.ordinary else 1.5
        if starts_sentence(text, first) or _APART.search(lead):
            return 1.25
    if RELATION.search(lead):
        return 1.5
    if _PERSON.search(lead) or _PERSON_AFTER.match(rest):
        return 1.25
    is_listed = (
        first.text.istitle() and first.entry.surname and not (first.entry.ordinary or first.entry.place)
    )
    if is_listed and previous and previous.key in ("for", "with", "by") and closes:
        return 1.25
    if previous and first.start - previous.end < 4 and is_person_noun(previous) and lead[-3:] != "'s ":
        return 1.25
    if (GREETING.search(lead) and (closes or first.entry.given)) or _is_addressed(candidate, context):
        return 1.25
    # In an address, the word before a number is a town or a street.
    if _DATA_AFTER.match(rest) and not (first.entry.ordinary or first.entry.place or "\0" in lead):
        return 1.25
    # A field of its own beside other personal data, whatever else its words may mean.
    is_field = _FIELD_BEFORE.search(lead) and _FIELD_AFTER.match(rest) and "\0" in lead[-3:] + rest[:3]
    # An address is hidden word by word, and its town may follow; a phone or a mail address is hidden whole.
    is_unlisted = first.text.istitle() and not first.entry.ordinary and "\0" * 10 in lead[-12:]
    if is_field and context.role == "user" and (first.entry.given or is_unlisted) and not first.entry.place:
        return 1.25
    signs_off = _DATA_OR_BREAK_BEFORE.search(lead) and not rest.strip(" .")
    introduces = context.role == "user" and len(run) > 1 and starts_sentence(text, first) and rest[:1] == ","
    spelled = first.text.istitle() and not first.entry.ordinary and _ABOUT_NAMES.search(lead)
    is_rarely_a_word = not first.entry.ordinary or is_common_russian_name(first.key)
    speaks = (first.text.istitle() or first.entry.given) and is_rarely_a_word and _ACTS.match(rest)
    acts = speaks or (first.entry.given and not first.entry.ordinary and _is_subject(candidate))
    return 0.75 if _DATA_AFTER.match(rest) or acts or signs_off or introduces or spelled else 0


def _is_subject(candidate: Candidate) -> bool:
    text, run, _, verb = candidate
    if not (verb and run[0].titled and adjoin(text, run[-1], verb)) or verb.titled:
        return False
    if verb.russian:
        return parses(verb.key)[0].tag.POS == "VERB" and verb.key not in ("есть", "стоит")
    is_verb = (
        verb.entry.ordinary and verb.key.endswith(("s", "ed")) and not (verb.entry.thing or verb.is_grammar)
    )
    return starts_sentence(text, run[0]) and (is_verb or verb.key in ("can", "has", "had", "would"))


def _is_addressed(candidate: Candidate, context: Context) -> bool:
    """As in "Anna, it has shipped" and "It has shipped, Anna"."""
    text, (first, *_), previous, _ = candidate
    if context.role != "assistant" or not first.titled or first.text.isupper():
        return False
    if starts_sentence(text, first):
        return candidate.rest[:1] in (",", "!") and (first.entry.given or not first.entry.ordinary)
    in_list = previous and previous.titled and not starts_sentence(text, previous)
    return candidate.lead.endswith(", ") and candidate.rest[:1] in ".!?," and not in_list


def is_person_noun(word: Token) -> bool:
    """Such as «дочь», «врачу» or "plumber"."""
    return word.entry.human and not word.entry.given and not word.is_grammar


def is_thing(candidate: Candidate, supported: bool) -> bool:
    text, run, _, following = candidate
    lead, rest, first = candidate.lead, candidate.rest, run[0]
    if len(run) > 1 and any(word.entry.patronymic or len(word.key) == 1 for word in run) and first.russian:
        return False
    is_full = len(run) > 1 and any(w.entry.given for w in run) and any(w.entry.surname for w in run)
    if _THING.search(lead) and not _PERSON_AFTER.match(rest):
        # «Книга Кати» is hers.
        is_owner = len(run) == 1 and first.key in short_name_forms() and not is_common_russian_name(first.key)
        return not ((is_full or is_owner) and first.russian and lead[-1] == " ")
    if (_OPENING_QUOTE.search(lead) and not is_full and _CLOSING_QUOTE.match(rest)) or _is_place(candidate):
        return True
    if supported:
        return False
    if _THING_AFTER.match(rest):
        return True
    if following and following.entry.goods and adjoin(text, run[-1], following):
        return True
    names_more = rest.startswith("'s") or (following and following.titled)
    is_given = first.entry.given and (first.entry.familiar or lead.endswith("from "))
    if len(run) == 1 and is_given and not names_more:
        return _is_model_name(candidate)
    return bool(_OWNED.search(lead) or (len(run) == 1 and _SHOP.search(lead)) or _is_model_name(candidate))


def _is_place(candidate: Candidate) -> bool:
    text, run, previous, _ = candidate
    if len(run) > 1 and run[0].russian:
        return look_up(text[run[0].start : run[-1].end].lower()).place and text[run[0].end] == "-"
    if len(run) > 1:
        return run[0].key in ("san", "santa", "los", "las", "el") or "p" in english().get(
            " ".join(word.key for word in run), ""
        )
    if run[0].entry.place and _STATE_AFTER.match(candidate.rest):
        return True
    on_route = previous and previous.entry.place and text[previous.end : run[0].start].strip() in ("-", "—")
    return run[0].entry.place and bool(on_route or _WHERE.search(candidate.lead))


def _is_model_name(candidate: Candidate) -> bool:
    text, run, previous, _ = candidate
    word = run[-1]
    if previous and previous.russian and not word.russian and run[0].start - previous.end == 1:
        # «Белая Skoda Octavia», «куртка Calvin Klein». On a card or a ticket, a name is all in capitals.
        tag = parses(previous.key)[0].tag
        return word.text.istitle() and ({"NOUN", "inan"} in tag or "ADJF" in tag)
    if not (previous and word.titled and adjoin(text, previous, run[0])):
        return False
    if len(run) > 1 and (not word.russian or any(each.entry.surname for each in run)):
        return False
    if not word.russian:
        return previous.titled and not starts_sentence(text, previous) and not previous.is_grammar
    # «Диван Милана» is a sofa; its buyer would be in the genitive.
    cases = {parse.tag.case for parse in parses(word.key) if {"Name", "sing"} in parse.tag}
    return cases == {"nomn"} and {"NOUN", "inan"} in parses(previous.key)[0].tag
