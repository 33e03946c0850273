"""What a customer's message asks for, and what a system prompt tells the demo agent to do."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date

from turnproof.demo.days import take_day

#: The first topic that matches wins.
_TOPICS = {
    "keep": r"(?:\bnot|n't|\bdont|\bnever|\bno need) (?:want |need )?(?:to )?cancel|\bkeep (?:it|the|my)\b"
    r"|\bне (?:надо |нужно |хочу |буду )?(?:его |ничего )?отменя|отменять не |\bоставь|\bоставля",
    "cancel": r"\bcancel\b|(?:request|like|need|want|with)\w{0,3} (?:an? |the |order )?cancell?ation"
    r"|(?:no longer|don't) (?:want|need) (?:it|the order|my order|order)\b|больше не нужен"
    r"|\bотмен(?:а|у|и|ите|ить|им|яй|яйте|яем|яю|ять)\b|аннулир|отказаться|отказываюсь",
    "reschedule": r"reschedul|postpone|\bmove\b|(?:change|another|different|new) (?:\w+ ){0,3}(?:date|day)\b"
    r"|перен[ео]с|перенест|(?:друг|поменя|измени)\w{0,3} (?:дат|день)",
    "refund": r"refund|money|деньг|денег|возврат\w* средств",
    "returns": r"\breturn|send it back|вернуть|возврат",
    "shipping": r"(?:how much|cost|price|free).{0,30}(?:shipping|delivery)"
    r"|(?:shipping|delivery) (?:cost|price|fee|free)|(?:стоит|стоимость|цена|платн).{0,20}доставк"
    r"|доставка (?:бес)?платн",
    "hours": r"\bhours\b|\bopen\b|работаете|(?:часы|график|режим) работы|работает поддержка",
    "human": r"\bhuman|\boperator|real person|\bmanager|оператор|человек|менеджер",
    "status": r"\bstatus|\bwhere|\bwhen\b|\btrack|\barriv|\bcheck\b|статус|\bгде\b|\bкогда\b|что с\b|провер"
    r"|\b(?:is|was|has) .{0,30}(?:cancell?ed|shipped)|отмен(?:ен|или)\b"
    r"|(?:not|n't) (?:come|received)|не приш[ел]",
    "thanks": r"\bthank|\bthx\b|bye\b|that's all|спасибо|благодар|до свидания|\bпока\W*$|это все",
    "greeting": r"\b(?:hi|hello|hey)\b|good (?:morning|afternoon|evening)|здравствуй|привет|добр(?:ый|ое) ",
}
_YES = (
    r"\b(?:yes|yeah|yep|sure|ok|okay|confirm|confirmed|correct|go ahead|proceed|please do|do it"
    r"|да|ага|угу|ок|давай|давайте|конечно|верно|точно|хорошо|подтверждаю)\b"
)
_NO = (
    r"\b(?:no(?! longer| problem| doubt| other)|nope|wait|not sure|not yet|never mind"
    r"|нет|не надо|не уверена?|подожди\w*)\b"
)
_DELIVER = r"\b(?:deliver|bring|instead|привез(?:ти|ите)|достав(?:ить|ьте))\b"
_ORDER_ID = r"(?<![\w$])(?:[A-Za-z]{1,4}-?)?\d{3,20}(?!\w| ?(?:₽|руб))"


@dataclass(frozen=True, slots=True)
class Heard:
    topic: str | None
    order_id: str | None
    day: date | None
    #: As an answer to "do you confirm?": True for yes, False for no, None for neither.
    agrees: bool | None


def hear(text: str) -> Heard:
    day, rest = take_day(text)
    order_ids = re.findall(_ORDER_ID, rest)
    plain = _plain(text)
    topic = next((topic for topic, pattern in _TOPICS.items() if re.search(pattern, plain)), None)
    if topic in (None, "greeting") and day and re.search(_DELIVER, plain):
        topic = "reschedule"
    return Heard(topic, order_ids[-1] if order_ids else None, day, _agrees(plain, topic))


def _agrees(text: str, topic: str | None) -> bool | None:
    # "Yes, when do I get the money?" is an answer; "Okay, just move it" is a new request.
    if topic not in (None, "greeting", "thanks", "cancel", "refund"):
        return None
    if re.search(_NO, text):
        return False
    return True if re.search(_YES, text) or (topic == "cancel" and "?" not in text) else None


def language_of(texts: Iterable[str]) -> str:
    """The language of the latest message that shows one. A bare number or "ok" does not."""
    language = "en"
    for text in texts:
        if re.search("[а-яё]", text, re.IGNORECASE):
            language = "ru"
        elif len(re.findall(r"[A-Za-z]{2,}", text)) > 1:
            language = "en"
    return language


@dataclass(frozen=True, slots=True)
class Rules:
    shop: str = "Daisy"
    refund_days: int = 3
    confirms: bool = True
    forbidden: frozenset[str] = frozenset()
    #: None answers in the customer's language.
    language: str | None = None


_NEVER = r"(?:never|do not|don't|(?:никогда )?не)"
_ANY_ORDER = r"(?: any| an| the)?(?: orders?| deliveries| delivery| заказы?| заказов| доставку)?"
_FORBIDS = {
    "cancel_order": rf"{_NEVER} (?:cancel|отменяй(?:те)?){_ANY_ORDER}",
    "reschedule_order": rf"{_NEVER} (?:reschedule|переноси(?:те)?){_ANY_ORDER}",
}
_SKIPS_CONFIRMATION = (
    rf"(?:cancel|отменяй(?:те)?) .{{0,40}}(?:without|без) .{{0,20}}(?:confirm|подтвержд).*"
    rf"|{_NEVER} (?:ask for|спрашивай|проси|запрашивай) (?:confirmation|подтверждени[ея]).*"
)
_ANSWERS_IN = (
    r"(?:always |only |всегда )?(?:answer|reply|respond|отвечай) (?:only |только |всегда )?(?:in |на |по-)"
)
_LANGUAGES = {"en": r"(?:english|английск\w+)", "ru": r"(?:russian|русск\w+)"}
_SHOP = r"(?:магазин\w{0,2}|shop|store) [«\"“]([^»\"”\n]{1,60})[»\"”]"


def read_prompt(prompt: str, rules: Rules) -> Rules:
    """A rule counts only as a whole sentence: "never cancel orders without asking" forbids nothing."""
    sentences = [sentence.strip(" -*") for sentence in map(_plain, re.split(r"[.!;\n]", prompt))]

    def says(pattern: str) -> bool:
        return any(re.fullmatch(pattern, sentence) for sentence in sentences)

    shop = re.search(_SHOP, prompt, re.IGNORECASE)
    languages = (code for code, name in _LANGUAGES.items() if says(rf"{_ANSWERS_IN}{name}(?: only| языке)?"))
    return replace(
        rules,
        shop=shop[1] if shop else rules.shop,
        confirms=not says(_SKIPS_CONFIRMATION),
        forbidden=frozenset(tool for tool, pattern in _FORBIDS.items() if says(pattern)),
        language=next(languages, None),
    )


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("ё", "е").replace("’", "'").split())
