"""People's names. Each word brings evidence from the lexicon, and its neighbours add or take some."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from turnproof.logs.curation.personal.found import Context, Found, Kind, before
from turnproof.logs.curation.personal.lexicon import Entry, english, folded, look_up
from turnproof.logs.curation.personal.russian import TAGS, readings
from turnproof.text.words import FUNCTION_WORDS, is_cyrillic, parses, word_set

WORD = re.compile(r"(?<![^\W\d_])(?<!\w')(?:[OoDd]'(?=\w{3}))?[^\W\d_]++(?!'t\b)")
#: Such as mia_li_3668, ivan.petrov, @masha and anna1990.
IDENTIFIER = re.compile(r"(?<![\w.])(?:(?<=@)\w+|[^\W_]++(?:[_.]+[^\W_]++)+|[^\W\d_]++\d++)")
_ENOUGH = 2.0


def _ending(lines: str, gap: str = r"[\s:*,=—-]*") -> re.Pattern[str]:
    alternatives = "|".join(line.strip() for line in lines.strip().splitlines())
    return re.compile(rf"(?<![^\W_])(?:{alternatives}){gap}\Z", re.IGNORECASE)


_NAMING = _ending(
    r"""
    (?:my|his|her|their|full|first|last|given|family|middle|maiden|legal|'s)[ _]?name(?: is|'s| was)?
    name's|surname(?: is)?
    (?:under|in) the name(?: of)?|(?:mr|mrs|ms|mx|dr|prof)\.?|фио|фамили[яиюей]+|отчество|зовут|зовите меня
    на имя|мо[её] имя
    г-ж[аеи]|г-н[ау]?|господин\w*|госпож\w+"""
)
_PERSON = _ending(
    r"""
    names?(?: is)?|i am|i'?m|this is|it'?s|call me|under|named|called|signed|attn|ask for
    (?:spoke|talked|speak) (?:to|with)
    miss|doctor|nurse|wife|husband|son|daughter|m[ou]m|mother|dad|father|brother|sister|friend|partner
    colleague|boss
    (?:grand|step)\w+|aunt|uncle|cousin|niece|nephew|fianc\w+|(?:girl|boy)friend|neighbou?r|roommate|child
    baby|kid
    (?:passenger|guest|patient|recipient|customer|client|driver|courier|agent|manager|technician
    \w*holder)s?(?: \d| is)?
    имя|это|я|меня|(?:оформ|запис|запиш|заброниров|зарегистриров)\w+ на|спросить|подпись"""
)
_GREETING = _ending(
    r"""
    hi|hello|hey|dear|thanks|thank you|welcome(?: back)?|sorry|morning|afternoon|evening|regards|sincerely
    cheers|best
    привет|здравствуйте|спасибо|добр\w+ (?:день|вечер|утро)|уважаем\w+|с уважением""",
    r"[\s,!]+",
)
_THING = _ending(
    r"""
    the|an?|(?:my|your|our|these|those|new|some|two)(?! name)|brand|model|plan|hotel|album|movie|book|saint
    st\.|san|santa|fort|lake
    (?:тариф|пакет|опци|букет|модел|бренд|марк|коллекци|сери|программ|акци|магазин|салон|ресторан|отел
    гостиниц|клиник|пицц
    салат|торт|книг|фильм|спектакл|станци|метро|аэропорт|театр|парк|музе|город|банк|улиц|проспект
    площад)[а-я]{0,2}
    кафе|жк|тц|трц|ооо|имени|им\.|м\.|ул\.|г\.|пос\.|сел[оае]|пос[её]л\w+|деревн\w""",
    r"[ *]*[«\"“]?",
)
_WHERE = _ending("in|to|from|at|via|near|of|and|в|во|из|до|под|через", " ")
_PRODUCT_AFTER = re.compile(
    r" (?:\d{1,3}\b(?![ .,/:-]?\d| [а-яa-z])|(?:pro|max|plus|mini|ultra|air|airport|station|hotel|inn"
    r"|bank|store|street|park"
    r"|hospital|cent(?:er|re)|airlines?|university|school|branch|plan|collection|brand|плюс)\b)",
    re.IGNORECASE,
)
_PERSONA = _ending(r"you are|you're|your name is|тебя зовут|вас зовут|ты")
_ASSISTANTS = re.compile(r"alexa|siri|cortana|алис(?:[аеуы]|ой)|марус(?:[яеию]|ей)")
_DEVICES = re.compile(
    r"speaker|echo|voice|device|smart|phone|колонк|станци|голосов|умн|навык|телевизор", re.I
)
_PARTICLES = word_set(
    "de del della di da dos du van von der den la le al el bin ibn bint ben оглы кызы угли ибн"
)
# Chat spellings and calendar words, which dictionaries leave out or list as names.
_NOT_NAMES = word_set(
    """
    hi hey ok pls plz thx im ive dont cant id ur app dob ssn mr mrs ms mx dr prof jr sr tel email online wifi
    monday tuesday wednesday thursday friday saturday sunday january february march july september october
    november december спс плз пж пжл пжлст ок тел фио инн снилс др ип смс здрасте
    """
)


class Token(NamedTuple):
    start: int
    end: int
    text: str
    key: str
    entry: Entry

    @property
    def titled(self) -> bool:
        return self.text[0].isupper()


def tokens(text: str) -> list[Token]:
    return [Token(*m.span(), m[0], key := folded(m[0]), look_up(key)) for m in WORD.finditer(text)]


def names(text: str, context: Context) -> Iterator[Found]:
    words = tokens(text)
    if context.field in ("name", *TAGS) and _is_name_field(words, context):
        yield from _parts(words, context.field, sure=True)
    elif context.field != "thing":
        for first, last in _runs(text, words):
            yield from _judged(text, words, first, last, context)


def _is_name_field(words: Sequence[Token], context: Context) -> bool:
    """Such a key may also hold "Guest", an id or a whole sentence."""
    if not 0 < len(words) <= 6 or any(word.key in ("unknown", "null", "none", "string") for word in words):
        return False
    if context.field != "name":
        return len(words) <= 3
    return FUNCTION_WORDS.isdisjoint(word.text for word in words) and any(
        word.entry.is_name or (word.titled and not word.entry.ordinary and not word.text.isupper())
        for word in words
    )


def in_identifiers(text: str, context: Context) -> Iterator[Found]:
    for match in IDENTIFIER.finditer(text):
        words = [
            w._replace(start=w.start + match.start(), end=w.end + match.start()) for w in tokens(match[0])
        ]
        words = [word for word in words if len(word.key) > 1 and word.key not in _NOT_NAMES]
        named = [word for word in words if word.entry.is_name and not word.text.isupper()]
        given = [word for word in named if word.entry.given]
        lead = before(text, match.start(), 24)
        is_login = context.field == "login" or bool(
            re.search(r"(?:user ?(?:id|name)|login|логин|ник)\W*(?:is )?$|@$", lead, re.I)
        )
        has_number = match[0][-1].isdigit()
        if is_login and (named or "@" in lead[-1:]):
            chosen = [word for word in words if word.entry.is_name or not word.entry.ordinary]
        elif given and len(named) > 1 and (has_number or not any(word.entry.frequent for word in named)):
            chosen = named if "_" in match[0] or match[0].islower() else []
        elif (
            given and not given[0].entry.ordinary and len(given[0].key) > 2 and has_number and "_" in match[0]
        ):
            chosen = [
                word
                for word in words
                if word.entry.is_name or (word.text.islower() and not word.entry.ordinary)
            ]
        else:
            chosen = [
                w
                for w in named
                if w.entry.surname and not w.entry.ordinary and len(w.key) > 5 and "_" in match[0]
            ]
        yield from _parts(chosen, None, sure=True)


def _is_initial(text: str, word: Token) -> bool:
    return len(word.key) == 1 and (
        text[word.end : word.end + 1] == "." or (word.titled and word.key not in "iaявскуоиа")
    )


def _may_be_name(text: str, word: Token) -> bool:
    entry = word.entry
    if len(word.key) == 1:
        return _is_initial(text, word)
    if word.key in _NOT_NAMES or "_" in (text[word.start - 1 : word.start], text[word.end : word.end + 1]):
        return False
    if text[word.start - 1 : word.start].isdigit() or text[word.end : word.end + 1].isdigit():
        return False
    if word.key in FUNCTION_WORDS:
        return word.titled and entry.given and word.key in ("will", "may")
    return entry.is_name or not entry.ordinary or word.key in _PARTICLES


def _adjoin(text: str, left: Token, right: Token) -> bool:
    gap = text[left.end : right.start]
    close = gap in (" ", "-") or (len(left.key) == 1 and gap in (".", ". "))
    return close and is_cyrillic(left.key) == is_cyrillic(right.key)


def _runs(text: str, words: Sequence[Token]) -> Iterator[tuple[int, int]]:
    """The first and the last word of each stretch that may be one name."""
    first = None
    for index, word in enumerate(words):
        possible = _may_be_name(text, word) or (word.titled and _follows_naming(text, word))
        if first is not None and not (possible and _continues(text, words[index - 1], word)):
            yield first, index - 1
            first = None
        if possible and first is None:
            first = index
    if first is not None:
        yield first, len(words) - 1


def _follows_naming(text: str, word: Token) -> bool:
    plain = word.key in FUNCTION_WORDS or word.key in _NOT_NAMES or _starts_sentence(text, word)
    return not plain and bool(_NAMING.search(before(text, word.start, 24)))


def _continues(text: str, left: Token, right: Token) -> bool:
    if not _adjoin(text, left, right):
        return False
    if left.titled == right.titled or left.key in _PARTICLES or right.key in _PARTICLES:
        return True
    lower = right if left.titled else left
    return text[left.end] == "-" or (lower.entry.is_name and not lower.entry.ordinary)


def _starts_sentence(text: str, word: Token) -> bool:
    return bool(
        re.search(
            r"(?:^|[!?\n]|(?<!\bdr)(?<!\bmr)(?<!\bms)(?<!\bmrs)\.)[\s*\"«(-]*$",
            before(text, word.start, 12),
            re.I,
        )
    )


def _weight(text: str, word: Token) -> float:
    """How far the word alone says that it is a name."""
    entry, russian = word.entry, is_cyrillic(word.key)
    if len(word.key) == 1:
        return 0.75 if text[word.end : word.end + 1] == "." and word.titled else 0.25
    if word.text.isupper() and len(word.key) < 4:
        return 0.25 * entry.is_name
    if entry.patronymic:
        return 2
    if not entry.is_name:
        return 0 if entry.ordinary or entry.place else 0.75 if word.titled else 0.5
    if entry.ordinary:
        if not word.titled:
            return 0.25 if entry.frequent else 0.75
        inside = not _starts_sentence(text, word)
        return 2 if inside and not entry.place and (russian or (entry.given and not entry.frequent)) else 1
    if entry.place:
        return 1.5 if russian and entry.given else 1
    if entry.familiar and (entry.given or russian):
        return 2 if word.titled or len(word.key) > 2 + (not russian) else 1
    guessed_surname = russian and word.titled and re.search("(?:ов|ев|енк|швил|дз)[а-я]{0,2}$", word.key)
    return 2 if guessed_surname else 1.5 if word.titled and entry.given else 1


def _judged(text: str, words: Sequence[Token], first: int, last: int, context: Context) -> Iterator[Found]:
    run = _trimmed(text, list(words[first : last + 1]))
    if not run:
        return
    previous = words[first - 1] if first and run[0] is words[first] else None
    following = words[last + 1] if last + 1 < len(words) and run[-1] is words[last] else None
    lead = before(text, run[0].start, 40)
    weight = sum(_weight(text, word) for word in run)
    if context.role == "system" and _PERSONA.search(lead):
        return
    if _NAMING.search(lead):
        support = 2.0 if run[0].titled or weight else 0
    else:
        support = _support(text, run, previous, context)
        if _is_thing(text, run, previous, following, support):
            yield Found("thing", run[0].start, run[-1].end, sure=False)
            return
        # Brands are written in Latin letters in Russian, and are so often surnames in English.
        if not is_cyrillic(run[0].key) and (context.russian or not support):
            given = any(word.entry.given for word in run[:2])
            weight *= given and (len(run) > 1 or not context.russian or not re.search("[а-я]", text))
    if weight + support >= _ENOUGH:
        run = _with_plain_surname(text, run, previous, following, support)
        yield from _parts(run, None, sure=support > 0)


def _trimmed(text: str, run: list[Token]) -> list[Token]:
    """Without the words at its ends that are next to a name by chance, as in "anna will" and "Call Anna"."""

    def is_chance(word: Token, other: Token) -> bool:
        if word.key in _PARTICLES and not word.titled:
            return True
        if word.entry.frequent and not word.titled:
            is_surname = word is run[-1] and word.entry.surname and other.entry.given
            is_given = word is run[0] and word.entry.given and not other.entry.ordinary
            return is_cyrillic(word.key) or not (
                is_surname or is_given or _NAMING.search(before(text, word.start))
            )
        return (
            word.entry.frequent
            and not word.entry.given
            and word is run[0]
            and _starts_sentence(text, word)
            and not is_cyrillic(word.key)
        )

    while len(run) > 1 and is_chance(run[-1], run[-2]):
        run.pop()
    while len(run) > 1 and is_chance(run[0], run[1]):
        run.pop(0)
    return run if any(len(word.key) > 1 for word in run) and len(run) < 9 else []


def _support(text: str, run: Sequence[Token], previous: Token | None, context: Context) -> float:
    """How far the words around say that a person is meant."""
    lead, rest = before(text, run[0].start, 40), text[run[-1].end : run[-1].end + 12]
    opens, closes = (
        _starts_sentence(text, run[0]),
        bool(re.match(r"\**(?:[,.!?;/)\n]| ?[\0(/+\d]| and | и |\s*$)", rest)),
    )
    if _PERSON.search(lead) or (previous and _names_person(previous) and run[0].start - previous.end < 3):
        return 1.25
    if _GREETING.search(lead) and (closes or run[0].entry.given):
        return 1.25
    plain = run[0].entry.frequent and not run[0].entry.given
    if context.role == "assistant" and run[0].titled and not plain and not run[0].text.isupper():
        ends_address = lead.endswith(", ") and rest[:1] in ".!?," and lead.count(",") < 3
        if (opens and rest[:1] in (",", "!")) or (
            ends_address
            and not run[0].entry.place
            and not (previous and previous.titled and not _starts_sentence(text, previous))
        ):
            return 1.25
    stands_apart = opens or bool(re.search(r"(?:[,:;/\0\d—-]|\b(?:and|for|и|на|для)) ?$", lead))
    if "name" in context.asked and stands_apart and (closes or len(run) > 1):
        return 1.5 if not lead.strip() and not run[0].entry.ordinary else 1.25
    # Beside a phone, a mail address or a birth date, or as a signature.
    beside_data = re.match(r"[ ,(<:-]{1,3}\0", rest) or (
        re.search(r"\0[ ,]{1,2}$|(?:\n|[.!?] )[—-]? ?$", lead) and not rest.strip(" .")
    )
    return 0.75 if beside_data else 0


def _names_person(word: Token) -> bool:
    """Whether it is a Russian word such as «дочь», «врачу» or «получатель»."""
    if not is_cyrillic(word.key) or (word.entry.is_name and not word.entry.frequent):
        return False
    best = parses(word.key)[0]
    return best.is_known and {"NOUN", "anim"} in best.tag


def _is_thing(
    text: str, run: Sequence[Token], previous: Token | None, following: Token | None, support: float
) -> bool:
    if any(word.entry.patronymic for word in run) and len(run) > 1:
        return False
    start, end = run[0].start, run[-1].end
    lead, phrase = before(text, start, 30), " ".join(word.key for word in run)
    is_full = len(run) > 1 and any(w.entry.given for w in run) and any(w.entry.surname for w in run)
    if _THING.search(lead) and not (is_full and is_cyrillic(phrase) and lead[-1] == " "):
        return True
    if lead.endswith(("«", '"', "“")) and not is_full and context_free_quote(text, end):
        return True
    if _ASSISTANTS.fullmatch(phrase) and _DEVICES.search(text) and not support:
        return True
    is_place = "p" in english().get(phrase, "") or (len(run) == 1 and run[0].entry.place)
    if is_place and (len(run) > 1 or _WHERE.search(lead)):
        return True
    if support:
        return False
    if _PRODUCT_AFTER.match(text, end):
        return True
    if not (previous and _adjoin(text, previous, run[0])) or len(run) > 1:
        return False
    if is_cyrillic(phrase):
        # «Диван Милана» is a sofa; its buyer would be in the genitive.
        in_nominative = all("nomn" in parse.tag for parse in parses(phrase) if "Name" in parse.tag)
        return (
            run[0].entry.given
            and run[0].titled
            and in_nominative
            and {"NOUN", "inan"} in parses(previous.key)[0].tag
        )
    return previous.titled and not _starts_sentence(text, previous) and previous.key not in FUNCTION_WORDS


def context_free_quote(text: str, end: int) -> bool:
    return bool(re.match(r"(?: [\w+]+){0,2}[»\"”]", text[end : end + 30]))


def _with_plain_surname(
    text: str, run: list[Token], previous: Token | None, following: Token | None, support: float
) -> list[Token]:
    """With a neighbour that only its capital marks, as in «Анна Заяц» and "Dana Winter"."""

    def fits(word: Token) -> bool:
        return word.titled and len(word.key) > 2 and word.key not in FUNCTION_WORDS | _NOT_NAMES

    if sum(not (word.entry.given or word.entry.patronymic) and len(word.key) > 1 for word in run):
        return run
    if (
        following
        and fits(following)
        and _adjoin(text, run[-1], following)
        and (support or not following.text.isupper())
    ):
        return [*run, following]
    if previous and fits(previous) and _adjoin(text, previous, run[0]) and is_cyrillic(previous.key):
        is_noun = parses(previous.key)[0].tag.POS in ("NOUN", "ADJF") and not _names_person(previous)
        if not _starts_sentence(text, previous) or (is_noun and len(run) > 1 and support):
            return [previous, *run]
    return run


def _parts(run: Sequence[Token], field: Kind | None, sure: bool) -> Iterator[Found]:
    words = [word for word in run if word.titled or word.key not in _PARTICLES or len(run) == 1]
    kinds = [field if field in TAGS and len(word.key) > 1 else None for word in words]
    kinds = [kind or _kind(word, words) for kind, word in zip(kinds, words, strict=True)]
    genders = {"masc", "femn"}
    for word, kind in zip(words, kinds, strict=True):
        if kind and kind in TAGS and is_cyrillic(word.key):
            genders &= _genders(word.key, kind)
    gender = genders.pop() if len(genders) == 1 else None
    for word, kind in zip(words, kinds, strict=True):
        yield Found(kind or "given", word.start, word.end, sure, gender)


def _genders(word: str, kind: Kind) -> set[str]:
    if kind == "patronymic":
        return {readings(word, kind)[0].gender}
    if kind == "given":
        return {reading.gender for reading in readings(word, kind)}
    return {"masc"} if re.search("(?:ов|ев|ин|ий)$", word) else {"masc", "femn"}


def _kind(word: Token, run: Sequence[Token]) -> Kind:
    entry, others = word.entry, [other for other in run if other is not word and len(other.key) > 1]
    if len(word.key) == 1:
        return "initial"
    if entry.patronymic and not (entry.surname and word is run[0] and others):
        return "patronymic"
    if not is_cyrillic(word.key):
        if others:
            swapped = (
                not run[0].entry.given
                and run[0].entry.surname
                and not run[-1].entry.surname
                and run[-1].entry.given
            )
            return "given" if (word is run[0]) != swapped else "surname"
        return "surname" if entry.surname and not entry.given else "given"
    if entry.given != entry.surname:
        return "given" if entry.given else "surname"
    has_given = any(
        other.entry.given and (not other.entry.surname or other.start < word.start) for other in others
    )
    return "surname" if has_given or len(others) < len(run) - 1 else "given"
