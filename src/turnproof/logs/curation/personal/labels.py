"""The words that say what a value is: its key in JSON, the label before it, the question that it answers."""

import re
from functools import lru_cache

from turnproof.logs.curation.personal.found import Kind, before
from turnproof.logs.curation.personal.lexicon import folded, look_up


def _table(edge: str, patterns: dict[Kind, str]) -> dict[Kind, re.Pattern[str]]:
    return {
        kind: re.compile(edge.format("|".join(line.strip() for line in lines.strip().splitlines())), re.I)
        for kind, lines in patterns.items()
    }


_PEOPLE = (
    "customer|client|user|passenger|patient|recipient|sender|guest|holder|cardholder|owner|contact|person"
    "|driver|courier|doctor|employee|author|member|buyer|payer|payee|beneficiary|travell?er|visitor|requester"
    "|assignee|operator|manager|speaker|клиент|пациент|получатель|отправитель|пассажир|покупатель|врач|курьер"
)
# Keys are compared in snake_case; the first kind that fits wins.
_KEYS = _table(
    "(?:^|_)(?:{})$",
    {
        "birth": r"dob|born|birth_?(?:date|day|year)?|bdate|(?:дата|год|день)_рождения|др",
        "phone": (
            r"(?:(?:tele|cell_?)?phone|mobile|tel|cell|msisdn|whatsapp|caller|тел|телефон\w*)"
            r"(?:s|_?\d|_?number|_no)?"
        ),
        "last_four": r"last_?(?:four|4)(?:_digits)?|cv[vc]2?",
        "card": r"card(?:_?(?:number|num|no))?|pan|карт[аы]",
        "document": r"""
            (?:passport|ssn|snils|inn|iban|policy|licen[sc]e|document|oms|nino|mrn)(?:_?(?:number|no|id
            series))?
            (?:account|insurance|nhs|id|social_security)_?(?:number|no)|(?:tax|national|member)_id
            паспорта?|снилс|инн|полиса?|сч[её]та?""",
        "postcode": r"zip(?:_?code)?|post(?:al)?_?(?:code|index)|индекс",
        "house": r"house(?:_number)?|street_number|apartment|flat|apt|building|дом|квартира|корпус",
        "street": (
            r"(?<!mail_)(?<!ip_)(?<!mac_)(?:address|addr|street(?:_name)?)(?:_?line)?_?\d?|адрес\w*"
            r"|улица"
        ),
        "given": r"(?:first|given|fore|middle|f)_?name|name_(?:first|given)|имя",
        "surname": r"(?:last|family|sur|second|maiden|l)_?name|name_(?:last|family)|фамилия",
        "patronymic": r"patronymic|отчество",
        "login": rf"(?:{_PEOPLE})_?id|user_?name|login|handle|nick(?:name)?|telegram|логин",
        "name": rf"(?:{_PEOPLE})s?(?:_?name)?|(?:full|display|real|legal)_?name|name_on_card|fio|фио",
        "thing": r"""
            (?:id|sku|code|number|no|price|amount|total|balance|time|timestamp|at|date|order|tracking
            barcode)s?
            (?:product|item|brand|model|plan|tariff|hotel|company|store|service|tool|agent)s?(?:_name|_title)?
            city|state|province|country|origin|destination|colou?r|material|category|заказа?|товар|тариф
            город""",
    },
)
_VAGUE_KEYS = frozenset(
    {"name", "number", "series", "value", "id", "first", "last", "line1", "line2", "номер", "серия"}
)
_GOODS = re.compile(r"price|sku|product|item|quantity|variants|brand|arguments|parameters|цена")
_PROPERTIES = re.compile(r"(?:options|specs|specifications|опции|характеристики)$")

_LABELS = _table(
    r"(?<![^\W_])(?:{})(?![^\W\d_])",
    {
        "birth": r"born|dob|d\.o\.b|birth\w*|b-?day|родил\w+|рожд\w*|д\.? ?р|г\. ?р",
        "phone": r"""
            (?:tele)?phone|mobile|mob|cell|tel|call|ring|text|reach|whatsapp|landline
            (?:my|contact|new|best) number
            тел|телефон\w*|моб|мобильн\w+|сотов\w+|домашний|\w*звони\w*|набер\w+|в[ао]тсап\w*
            (?:мой|на|новый) номер""",
        "card": r"card|visa|mastercard|amex|карт[аеуы]|картой|карточк\w+",
        "document": r"""
            passport|ssn|social(?: security)?|national insurance|ni|nino|nhs|licen[sc]e|dl|policy
            medica(?:re|id)|mrn
            (?:tax|member|national|state|insurance|patient|subscriber|military|voter) id
            (?:student|employee|staff) (?:id|number)|табельн\w+
            id (?:card|number)|i?tin|iban|sin
            utr|aadhaar
            acc(?:oun)?t|sort code|routing|medical record|frequent flyer|membership|green card|permit
            \w*паспорт\w*|загран\w*|снилс\w*|инн|иин|полис\w*|омс|дмс|осаго|каско|сери[яи]|удостоверени\w+
            прав(?:а|ам|ах)?
            в/?у|стс|птс|свидетельств\w+|внж|вид на жительство|л/?с|р/?с|лицев\w+(?: сч[её]т\w*)?
            подразделения
            (?:мой|на|со|номер|расч[её]тный) сч[её]та?|договор\w*|медкарт\w+
            патент\w*|рвп|(?:военн|студенческ)\w+(?: билет\w?)?|миграционн\w+(?: карт\w)?|пенсионн\w+""",
        "postcode": r"zip(?: ?code)?|post(?:al)? ?code|индекс\w*",
        "thing": r"""
            orders?|track\w*|invoice|ticket|booking|reservation|confirmation|ref|reference|case|claim
            items?|products?
            sku|serial|s/n|imei|model|barcode|transaction|receipt|parcel|shipment|flight|code|rx
            prescription|refund|return|rma|quote|request|error|part|po(?! box)|isbn|ean|upc|vin|iccid
            (?:gift|sim) card|(?:подарочн\w+|сим)[ -]карт\w*
            заказ(?:а|у|е|ом|ы|ов)?|трек\w*|накладн\w+|заявк\w+|обращени\w+|брон\w+|артикул\w*|арт
            серийн\w+|штрих-?код\w*
            чек\w?|квитанци\w+|направлени\w+|отправлени\w+|посылк\w+|рейс\w?|билет\w?|код\w?|ошибк\w+
            операци\w+|тикет\w?
            транзакци\w+|возврат\w?|рецепт\w?|талон\w?|плат[её]ж\w?|модел\w+|огрн|бик|кпп""",
    },
)
_ANY_LABEL = re.compile("|".join(f"(?P<{kind}>{label.pattern})" for kind, label in _LABELS.items()), re.I)
_QUESTIONS = _LABELS | _table(
    r"\b(?:{})\b",
    {
        "name": r"""
            (?:sur)?names?|who|whom|whose|фио|им(?:я|ени|ена)|фамили\w+|зовут|обращаться|представ\w+
            ко(?:го|му)|кто""",
        "last_four": r"last (?:four|4)|последние (?:4 |четыре )?цифры",
        "surname": r"surname|(?:last|family) name|фамили\w+",
        "street": r"(?<!mail )address(?:es)?|where|адрес\w*|куда|откуда|где",
        "phone": (
            r"(?:tele)?phone|mobile|(?:what|which|best|contact|your) number|телефон\w*|"
            r"(?:какой|какому|ваш) номер\w?"
        ),
    },
)
# What may stand between a thing's label and its number: "order number is", «заказу №».
_FILLER = re.compile(
    r"(?:[\W_]|\b(?:number|num|no|ids?|is|was|номер\w*|n)\b|(?-i:[A-Z]{1,3}(?![a-z])))*", re.I
)

_MAY_NAME_A_PERSONS_NUMBER = re.compile(
    r"number|details|data|info|mine|home|work|office|contact|fax|line|insurance|ident\w+|pension|tax|benefits?"
    r"|document|(?:номер|данн|связ|контакт|страхов|военник|документ|реквизит|пенси)\w*"
)
_NAMED = re.compile(r"\b([^\W\d_]{3,}?)(?: (?:number|no\.?|id|is|номер\w*|№|\w+н[ыо][йе]))*[ :#№]+$", re.I)


@lru_cache(maxsize=4096)
def field_kind(key: str, parent: str, siblings: tuple[str, ...]) -> Kind | None:
    """What the value of `key` is, in an object that has the keys `siblings` and stands under `parent`."""
    key = _snake(key)
    if key in _VAGUE_KEYS and (kind := _key_kind(f"{_snake(parent).removesuffix('s')}_{key}")):
        return kind
    if key == "name":
        others = {_key_kind(_snake(sibling)) for sibling in siblings}
        if any(_GOODS.search(sibling) for sibling in siblings):
            return None if others & {"birth", "phone"} or "email" in siblings else "thing"
        return "name" if others & {"birth", "phone", "document", "surname"} or "email" in siblings else None
    return _key_kind(key) or ("thing" if _PROPERTIES.search(_snake(parent)) else None)


def _snake(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "_", key[:80]).lower()


@lru_cache(maxsize=4096)
def _key_kind(key: str) -> Kind | None:
    return next((kind for kind, pattern in _KEYS.items() if pattern.search(key)), None)


def is_label(word: str) -> bool:
    return bool(_ANY_LABEL.fullmatch(word))


def is_named_as_thing(text: str, position: int) -> bool:
    """Whether a noun that is no label, such as "meter" or «терминал», stands right before the number."""
    named = _NAMED.search(before(text, position))
    entry = look_up(word := folded(named[1] if named else ""))
    return entry.thing and not entry.is_name and not _MAY_NAME_A_PERSONS_NUMBER.fullmatch(word)


def label_before(text: str, position: int, of_date: bool = False) -> Kind | None:
    """The nearest label of the sentence that no other number has used. A thing's must stand right before."""
    window = re.split(r"[!?;\0\x01]|(?<=\w{5})\.[ *]|\d{4}|\d-\d\d-\d\d|\n(?=.*\w)", before(text, position))[
        -1
    ]
    for label in reversed(list(_ANY_LABEL.finditer(window))):
        if label.lastgroup == "birth" and not of_date:
            continue
        between = window[label.end() :]
        if _FILLER.fullmatch(between) or (label.lastgroup != "thing" and len(between.split()) <= 5):
            return next(kind for kind in _LABELS if kind == label.lastgroup)
    return None


@lru_cache(maxsize=256)
def asked_for(question: str) -> frozenset[Kind]:
    return frozenset(kind for kind, pattern in _QUESTIONS.items() if pattern.search(question[-400:]))
