"""Street addresses. The street, the numbers and the postcode are personal; the city stays."""

import re
from collections.abc import Iterator
from functools import cache

from turnproof.logs.curation.personal.dates import MONTHS
from turnproof.logs.curation.personal.found import Context, Found, before
from turnproof.logs.curation.personal.labels import label_before
from turnproof.logs.curation.personal.lexicon import folded, look_up, provider
from turnproof.logs.curation.personal.numbers import is_amount
from turnproof.text.words import FUNCTION_WORDS, is_cyrillic, parses, word_set

_RU_TYPE = (
    r"(?:улиц[аеуы]|улицей|проспект[ауе]?|переул(?:ок|к[ауе])|бульвар[ауе]?|шоссе|набережн"
    r"(?:ая|ой|ую)|площад[ьи]"
    r"|алле[яеию]|проезд[ауе]?|микрорайон[ауе]?|тупик[ауе]?|тракт[ауе]?|квартал[ауе]?|лини[яию]|снт"
    r"|(?:ул|пр-к?т|просп|пр-д|пр|пер|б-р|бул|ш|наб|пл|мкрн?|мкр-н|кв-л)\b\.?)"
)
_EN_TYPE = (
    r"(?:street|st|road|rd|avenue|ave|av|boulevard|blvd|lane|ln|drive|dr|court|ct|place|pl|way"
    r"|terrace|ter|circle"
    r"|cir|parkway|pkwy|highway|hwy|square|sq|close|crescent|cres|gardens|grove|quay|row|walk|trail"
    r"|trl|loop|mews"
    r"|hill|park|plaza|alley|wharf|rise|view|green|parade|pike|path|run|ridge|crossing|heights"
    r"|broadway|esplanade|promenade|approach|mount|vale|yard|meadows?|villas|cottages|freeway)"
)
TYPE = re.compile(rf"{_RU_TYPE}|{_EN_TYPE}", re.IGNORECASE)
_RU_HOUSE = (
    r"(?:(?:д|дом[ауе]?|вл|уч|участок)\.? ?№? ?)?\d{1,3}(?!\d|[:.]\d\d)(?:[а-еa-e](?![^\W\d]))?"
    r"(?:[/-]\d{1,4})*"
)
_RU_PART = (
    r"(?:кв|квартир[аеуы]|к|корп|корпус[ае]?|стр|строение|оф|офис|под|подъезд|эт|этаж|домофон|комн?|пом|с"
    r"(?=\d))"
)
_RU_TAIL = (
    rf"(?:,? ?(?:{_RU_PART}\.? ?№? ?\d{{1,4}}[а-е]?(?![\d:])|лит(?:ера?)?\.? ?[а-я]\b"
    r"|\d\d?(?:-?й)? (?:подъезд|этаж)\b(?! ?\d)))*"
)
_RU_WORD = r"(?:\d{1,3}(?:-?(?:я|й|го|ая|ый|летия))?|[а-яё]\.|[а-яё]{2,}(?:-[а-яё]+)?)"
_EN_UNIT = (
    r"(?:(?:apartment|apt|suite|ste|unit|flat|floor|fl|building|bldg|room)\.? ?#? ?|#)"
    r"(?:[a-z]?\d{1,5}[a-z]?)\b"
)
_EN_WORD = r"(?:\d{1,3}(?:st|nd|rd|th)|[^\W\d_]{1,2}\.|[^\W\d_][\w']{0,30})"
_EN_HOUSE = r"(?<![\w$£€#:./-])(?P<house>\d{1,5}[a-z]?(?:[/-]\d{1,4})?),? "
_FOREIGN_TYPE = r"(?:rue|calle|avenida|(?-i:Via)|viale|carrer|rua|camino|ul\.|ulitsa)"


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_TYPED = [
    _pattern(
        rf"\b{_RU_TYPE}(?:(?<=\.) ?| )(?P<street>{_RU_WORD}(?: {_RU_WORD}){{0,2}}?),? "
        rf"(?P<rest>{_RU_HOUSE}{_RU_TAIL})"
    ),
    _pattern(
        rf"\b(?P<street>(?:\d{{1,2}}-?[яй] )?(?:(?:больш|мал|нов|стар)\w\w )?[а-яё-]+"
        r"(?:ая|ой|ую|ий|ый|ом|ое|ому)"
        rf"|\d{{1,2}}-?[яй]) {_RU_TYPE},? (?P<rest>{_RU_HOUSE}{_RU_TAIL})"
    ),
    _pattern(
        rf"{_EN_HOUSE}(?P<street>(?:{_EN_WORD} ){{1,3}})(?P<type>{_EN_TYPE})\b(?P<rest>(?:\.?,? {_EN_UNIT})*)"
    ),
    _pattern(
        rf"\b(?:(?P<house>\d{{1,4}}),? )?{_FOREIGN_TYPE} (?P<street>(?:(?:de|la|du|des|del) )*"
        rf"(?-i:[A-Z]\w+(?: [A-Z]\w+)?))(?(house)|,? (?P<rest>\d{{1,3}})\b)"
    ),
    _pattern(
        r"\b(?P<street>\w{3,}(?:stra(?:ss|ß)e|str\.|weg|platz|gasse|straat|gatan)) (?P<rest>\d{1,4}[a-z]?)\b"
    ),
]
_UNTYPED = [
    _pattern(
        rf"\b(?P<street>(?:(?-i:[А-Я][а-яё]+|\d\d?(?:-я)?) )?[а-яё]{{3,}}(?:-[а-яё]+)?),? "
        rf"(?P<rest>{_RU_HOUSE}{_RU_TAIL})"
    ),
    _pattern(
        rf"{_EN_HOUSE}(?<!, )(?P<street>[a-z]{{2,}}(?: (?!apt|unit|suite|flat)[a-z]{{3,}}){{0,2}})"
        rf"(?P<rest>(?:,? {_EN_UNIT})+|(?= *[,.\n]|$| \d{{5}}))"
    ),
]
_ALONE = _pattern(
    r"\b(?:(?:apartment|apt|suite|flat|unit(?= \w+, \d)|p\.? ?o\.? box)\.? #?|(?:кв|квартир[аеуы]"
    r"|домофона?)\.? ?№? ?)"
    r"(?P<rest>\d{1,5}[a-zа-е]?)\b(?! ?(?:%|кв|м\b|night|bed))"
)
_UNNUMBERED = re.compile(
    r"\b(?P<street>(?:[A-Z][a-z]+ ){1,2})(?P<type>Cottage|House|Farm|Lodge|Lane|Road|Street|Avenue)(?=,)"
)
_POSTCODE = re.compile(
    r"\b(?:(?i:[a-z]{1,2}\d[a-z\d]? \d[abd-hjlnp-uw-z]{2})(?<!\d[gGtT][bB])(?<!th|st|nd|rd)"
    r"|[A-Z]\d[A-Z] \d[A-Z]\d|(?<=[a-z], [A-Z]{2} )(?<!ID )\d{5}(?:-\d{4})?)\b"
)
_POSTCODE_AFTER = re.compile(
    r"(?:[ ,.\n]+(?!order|заказ|за\b|for\b)[^\W\d]+){0,6}[ ,:\n]+(\d{5,6}(?:-\d{4})?|"
    r"(?<=[A-Z]{2} )\d{4}|(?i:[a-z]{1,2}\d[a-z\d]?\d[a-z]{2}))(?![\w-])"
)
_CITY = re.compile(r"\.?,? ([A-Z][a-z]+(?: [A-Z][a-z]+)?)(?=,? [A-Z]{1,3}[\d ,]|, [A-Z][a-z]+,? \d{5})")
_POSTCODE_BEFORE = re.compile(r"(?<![\w#№-])(?<!заказ )(?<!№ )(\d{6})(?:[ ,.]+[^\W\d][\w-]*){0,6}[ ,.]+$")
_LEADS_TO_ADDRESS = _pattern(
    r"(?:\b(?:адрес\w*(?: \w+){0,2}|жив[уе]\w*|прописан\w*|address(?: is| line ?\d)?|live (?:at|on)|"
    r"(?:deliver|ship|send"
    r"|mov)\w*(?: it)? to)"
    r"|\b(?:\w*вез\w+|достав\w+|приед\w+|приезж\w+|подъед\w+|такси|машин\w|курьер\w*|мастер\w*)"
    r"(?: \w+)? (?:на|с|до))[\s:,*—-]*(?:на |по )?(?:[\w.-]+, )?$"
)
_PREMISES = _pattern(
    r"\b(?:наш\w* (?:\w+ )?(?:магазин|офис|салон|адрес|склад|клиник|отделени|филиал)|пункт\w* выдачи"
    r"|пвз|самовывоз"
    r"|our (?:\w+ )?(?:store|shop|office|branch|clinic|warehouse|showroom|address))[^.!?\n]*$"
)
_ADDRESS_WORD = _pattern(rf"{TYPE.pattern}|{_RU_PART}|дом|apartment|apt|suite|unit|flat|floor|building|box")
_ONLY_STREETS = word_set("street st road rd avenue ave boulevard blvd lane ln ct crescent terrace")
_OTHER_SENSES = _pattern(r"\b(?:лини|площад|проезд|квартал|тупик|пр\b|ш\b)")
_NEVER_IN_STREET = FUNCTION_WORDS - {"s", "the"} | word_set(
    "minute minutes min hour day night km gb tb inch star each one pm hard flash wheel test"
)
_PARTS = re.compile(r"(?P<house>\d+)|(?P<street>[^\W\d_]{3,})")
_NOT_STREET = frozenset({"north", "south", "east", "west", "лет", "летия", "имени", "des", "del"})


def addresses(text: str, context: Context) -> Iterator[Found]:
    taken: set[int] = set()
    for layout in (*_TYPED, *_UNTYPED):
        for match in layout.finditer(text):
            fits = (_is_typed_address if layout in _TYPED else _is_untyped_address)(match, context)
            if fits and taken.isdisjoint(range(*match.span())):
                taken.update(range(*match.span()))
                if context.role != "user" and _PREMISES.search(before(text, match.start(), 100)):
                    yield Found("thing", *match.span())
                else:
                    yield from _parts(match)
    for match in _ALONE.finditer(text):
        yield from _parts(match)
    for match in _UNNUMBERED.finditer(text):
        if "street" in context.asked or _POSTCODE.search(text, match.end(), match.end() + 50):
            yield from _parts(match)
    yield from (Found("postcode", *match.span()) for match in _POSTCODE.finditer(text))


def whole_address(text: str) -> Iterator[Found]:
    """For a value whose key says that it is an address, in a layout that `addresses` does not know."""
    for part in _PARTS.finditer(text):
        word = folded(part[0])
        if part["house"]:
            yield Found("postcode" if len(word) > 4 else "house", *part.span())
        elif not (_ADDRESS_WORD.fullmatch(word) or look_up(word).place or word in FUNCTION_WORDS):
            yield Found("street", *part.span())


def _is_typed_address(match: re.Match[str], context: Context) -> bool:
    words = match["street"].replace(".", " ").split()
    if kind := match.groupdict().get("type"):
        if not _NEVER_IN_STREET.isdisjoint(word.lower() for word in words):
            return False
        titled = not any(word[0].islower() for word in (*words, kind))
        # "2 checked bags each way" has an address's shape too.
        simple = len(words) < 3 and not any(_is_plural_or_verb(word) for word in words)
        return titled or kind.lower() in _ONLY_STREETS or (simple and _is_expected(match, context))
    if not is_cyrillic(words[-1]):
        return not words[-1].isdecimal() or _has_flat(match) or not _OTHER_SENSES.search(match[0])
    if not all(_may_name_street(word) for word in words):
        return False
    # «Горячая линия 8 800…», «общая площадь 45».
    is_proper = any(word[0].isupper() for word in words) and not _opens_sentence(match)
    return is_proper or not _OTHER_SENSES.search(match[0]) or _is_untyped_address(match, context)


def _opens_sentence(match: re.Match[str]) -> bool:
    return match.start("street") == match.start() and before(match.string, match.start(), 2)[:1] in ".!?\n"


def _has_flat(match: re.Match[str]) -> bool:
    return bool(re.search(r"\d\D*[^\W\d]\W*\d", f"{match.groupdict().get('house') or ''}{match['rest']}"))


def _is_expected(match: re.Match[str], context: Context) -> bool:
    text, end = match.string, match.end()
    before_postcode = _POSTCODE_AFTER.match(text, end) or _POSTCODE.search(text, end, end + 40)
    leads = _LEADS_TO_ADDRESS.search(before(text, match.start()))
    return "street" in context.asked or context.field == "street" or bool(leads or before_postcode)


def _is_plural_or_verb(word: str) -> bool:
    return look_up(word.lower()).ordinary and bool(re.search("(?:s|[aeiouy].*(?:ed|ing))$", word))


def _may_name_street(word: str) -> bool:
    if len(word) > 2 and parses(word.lower())[0].normal_form in FUNCTION_WORDS:
        return False
    if re.fullmatch(_RU_PART, word) and len(word) > 1:
        return False
    if not word[0].islower() or folded(word) in _known_streets() or not look_up(folded(word)).ordinary:
        return True
    tags = [parse.tag for parse in parses(word)]
    return word not in FUNCTION_WORDS and any({"NOUN", "gent"} in tag or "ADJF" in tag for tag in tags)


def _is_untyped_address(match: re.Match[str], context: Context) -> bool:
    """A street with no word such as "street" needs other signs."""
    text, words = match.string, match["street"].split()
    last = folded(words[-1])
    if not is_cyrillic(last):
        if not _NEVER_IN_STREET.isdisjoint(word.lower() for word in words) or _is_plural_or_verb(last):
            return False
        if last in MONTHS and not _has_flat(match):
            return False
        is_proper = all(word[0].isupper() for word in words) or not look_up(last).ordinary
        return _has_flat(match) or (is_proper and _is_expected(match, context))
    if not _may_name_street(words[-1]) or last.startswith("дом"):
        return False
    known = last in _known_streets() or parses(last)[0].normal_form in _known_streets()
    is_proper = words[-1][0].isupper() or not look_up(last).ordinary
    if _has_flat(match):
        return known or is_proper or bool(re.search("кв|корп", match["rest"]))
    following = re.match(r" ?(?:[%₽]|[а-яё]+)| \d{3}", text[match.end() : match.end() + 30], re.IGNORECASE)
    if following and following[0].strip() not in FUNCTION_WORDS and _is_counted(following[0].strip()):
        return False
    declined = any({"gent"} in parse.tag or "ADJF" in parse.tag for parse in parses(last))
    known |= words[-1][0].isupper() and last.endswith(("ская", "скую", "ской", "ная", "ную", "овая", "овую"))
    if (
        known
        and is_proper
        and declined
        and (words[0].lower() in FUNCTION_WORDS or not _opens_sentence(match))
    ):
        return True
    has_house_word = match["rest"][0].isalpha() and is_proper
    return has_house_word or (_is_expected(match, context) and (known or (is_proper and declined)))


def _is_counted(word: str) -> bool:
    """Whether a number before this word counts it, as in «5 марта» and «2 штуки»."""
    return not word.isalpha() or (word.islower() and any({"NOUN", "gent"} in p.tag for p in parses(word)))


@cache
def _known_streets() -> frozenset[str]:
    russian = provider("address", "ru_RU")
    titles = [*russian.street_titles, *russian.street_titles_noflex]
    words = {folded(word) for title in titles for word in title.split() if len(word) > 3}
    return frozenset(words | {parses(word)[0].normal_form for word in words if word.endswith("ая")})


def _parts(match: re.Match[str]) -> Iterator[Found]:
    text = match.string
    for group, written in match.groupdict().items():
        for part in _PARTS.finditer(text, *match.span(group)) if written and group != "type" else ():
            if part["house"]:
                # «3-я Заводская» and «8 Марта» would lose their grammar.
                is_title = group == "street" and not written.isascii()
                yield Found("thing" if is_title else "house", *part.span())
            elif group == "street" and folded(part[0]) not in _NOT_STREET | FUNCTION_WORDS:
                is_city = (
                    part.end() < match.end(group)
                    and match.re is _UNTYPED[0]
                    and look_up(folded(part[0])).place
                )
                yield Found("thing" if is_city else "street", *part.span())
    if match.groupdict().get("type"):
        yield Found("thing", *match.span("type"))
    if city := _CITY.match(text, match.end()):
        yield Found("thing", *city.span(1), sure=False)
    code = _POSTCODE_AFTER.match(text, match.end())
    if code and (
        label_before(text, code.start(1)) not in (None, "postcode") or is_amount(text, *code.span(1))
    ):
        return
    if code := code or (code := _POSTCODE_BEFORE.search(text, max(0, match.start() - 80), match.start())):
        yield Found("postcode", *code.span(1))
