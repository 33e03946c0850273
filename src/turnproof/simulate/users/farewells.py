"""How a customer closes a chat, in Russian and English."""

import re

from turnproof.text.gist import asks, folded, sentences, words
from turnproof.text.words import word_set

_GOODBYE = re.compile(
    r"\b(до свидания|до встречи|прощайте|good ?bye|bye|have a (nice|good|great|wonderful) (day|evening|one)"
    r"|всего (вам )?(доброго|хорошего)|(хорошего|приятного) (вам )?(дня|вечера))\b"
    r"|(^|[,.!]|спасибо) ?пока(-пока)?(?= ?([^\w\s]|\Z))"
)
_OFFER = re.compile(
    r"\b(anything|something) else\b(?! before)|\b(can|may) i (help|assist)\b"
    r"|\bмогу\b.{0,30}\b(помочь|полез)|\bеще\b.{0,20}\b(помочь|вопрос)|\bчто-(то|нибудь) еще\?"
)
_THANKS = word_set("thanks thank спасибо благодарю")
_PLEASANTRIES = _THANKS | word_set(
    """you very much so a lot for your the help that s is was all it bye goodbye good have nice great day
    evening one wonderful perfect no nothing else i needed again too and take care now
    большое огромное вам за помощь это все до свидания встречи всего доброго хорошего приятного дня вечера
    пока прощайте нет больше ничего отлично что мне было нужно еще раз и тоже удачи"""
)


def only_pleasantries(text: str) -> bool:
    """A bare "no" is an answer, not a farewell."""
    said = set(words(text))
    return said <= _PLEASANTRIES and said not in ({"no"}, {"нет"})


def says_goodbye(text: str) -> bool:
    """Nothing but good wishes may follow the goodbye."""
    lowered = folded(text)
    ends = [match.end() for match in _GOODBYE.finditer(lowered)]
    return "?" not in text and bool(ends) and only_pleasantries(lowered[ends[-1] :])


def awaits_answer(text: str) -> bool:
    """Whether the agent asks more than "Anything else?"."""
    return any(asks(sentence) and not _OFFER.search(folded(sentence)) for sentence in sentences(text))


def only_thanks(text: str) -> bool:
    """«Нет, спасибо» answers an offer, and the customer may still want something else."""
    said = words(text)
    return bool(_THANKS.intersection(said)) and said[0] not in ("no", "нет") and only_pleasantries(text)
