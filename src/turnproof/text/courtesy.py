"""Greetings, thanks, apologies and offers of more help: what an answer may gain or lose at no cost."""

import re
from collections.abc import Sequence

from turnproof.text.words import Word, is_cyrillic, parses, phrases, word_set

# A clause made of these words alone says nothing about the user's matter.
_VOCABULARY = word_set(
    """
    hi hello hey dear good great morning afternoon evening day night welcome bye goodbye cheers regards best
    thanks thank much lot again sorry apologies apologize apologise unfortunately afraid sadly oh ah alright
    right certainly absolutely definitely course gladly glad happy pleasure delighted help helps assist
    assistance question questions news excellent perfect wonderful awesome fantastic nice lovely cool fine
    understood understand see noted anything else other further more need needed today all always anytime
    time take care luck soon thing ask choice way
    привет здравствовать здравствуйте приветствовать добрый день утро вечер ночь свидание встреча добро
    спасибо благодарить большой извинить простить извинение приносить сожаление увы жаль конечно разумеется
    безусловно хорошо хороший отлично отличный прекрасно прекрасный замечательно ладно ясно понятно понять
    понимать рад рада радость удовольствие помочь помощь вопрос новость нибудь всегда обращаться полезный
    мочь удача уважаемый клиент уважение связь давать подсказать рассказать выбор беречь
    """
)
# A clause that begins so is a pleasantry whatever follows, unless that is news.
_FORMULA = phrases(
    r"""
    thanks?( you)?( \w+){0,2} for
    ((i|we)('m|'re| am| are)? )?(\w+ )?(sorry|apologi[sz]e|apologies) (for|about|to hear|your?)
    (i |we )?(\w+ly )?(hope|wish|wishing|appreciate|look forward|understand (how|your|that this))
    enjoy (your|the|it)|good luck|see you|take care(?! (to|not|when|with|of (?!yourself)))
    feel better|get well
    have (fun|an? (good|great|nice|lovely|wonderful|pleasant|safe|smooth|fantastic|amazing))
    (stay|travel|drive) (safe|warm|dry)|safe (travels|trip)|happy \w+$|welcome (to|back|aboard)
    (i )?sure (will|can|thing)$|no (problem|worries|trouble)( at all)?$|oh no$|not a problem$
    (i('d|'m|'ll| am| would| will) (be )?)?(more than )?(happy|glad) to (help|assist|walk|explain|check|hear)
    (please |just )?(don't|do not) hesitate|(i'm|we're) (always )?here
    (please )?feel free to (ask|reach|contact|get in|let|message|write)
    (please |just )?(let (me|us) know|reach out|ask)($| if (you (need|have|want)|there|i can|anything))
    (if|should) you (have|need)( (any|anything|else|other|more|further|questions|help|assistance))+$
    ((is|there|can|may|i|we|help|assist|you|with|do|need|would|like|will|be) ){0,7}(any|some)thing else
    (большое |огромное )?(спасибо|благодар\w+)( \w+)? за
    (извините|простите|(приносим|приношу|прошу|просим)( \w+){1,2}) за
    жела[юе]м?|надеюсь|надеемся|сочувствую|понимаю ваш\w*|добро пожаловать
    берегите|выздоравливайте|поправляйтесь|не болейте|всего (доброго|хорошего|наилучшего)
    ((мы|я|всегда|буду|будем|был[аи]?|очень) ){0,2}рад[аы]?|до (скор\w+|нов\w+|встречи|связи)
    (с радостью|с удовольствием) (помо|подскаж|расскаж|объясн|отве)\w+
    (без проблем|нет проблем|не за что|не переживайте|не волнуйтесь|ждем вас( снова)?|если что)$
    (смело )?(пишите|обращайтесь|спрашивайте)( \w+)?$
    (если )?(у вас )?(\w+ ){0,2}(вопросы|понадобится помощь)$
    ((я|вам|могу|можем|ли|нужно|есть|помочь|подсказать) ){0,5}((чем|что)(-\w+)? еще|еще (чем|что)-\w+)
    """
)
# «Спасибо, что подождали»: the second clause goes on with the pleasantry.
_SEQUELS = [
    (phrases(r"спасибо|благодар\w+|извините|простите|понимаю|жаль|надеюсь|рад[аы]?"), phrases("что|как")),
    (phrases("обращайтесь|пишите|спрашивайте|связи"), phrases("если")),
]
_NEWS = phrases(
    r"""
    \w*\d\w*|but|however|because|cannot|unable|not|\w+n't|inform|announce|to (say|tell|let you know|report)
    но|однако|нельзя|невозможно|не|сообщ\w+|ваш\w* \w+ \w+(ен|ан|ена|ана|ены|аны)
    """
)
_MAX_WORDS = 14


def is_courtesy(words: Sequence[Word], text: str, previous: str = "") -> bool:
    """Whether a clause is only a pleasantry. `previous` is the clause before it, if that was one."""
    text = re.sub("^(?:and|и) ", "", " ".join(text.lower().split()).strip(" .,;:!?…—–-"))
    formula = _FORMULA.match(text)
    if len(words) > _MAX_WORDS or _NEWS.search(text, formula.end() if formula else 0):
        return False
    if formula or _is_russian_wish(words):
        return True
    if any(opening.search(previous) and sequel.match(text) for opening, sequel in _SEQUELS):
        return True
    content = [word for word in words if word.is_content]
    if not content:
        return all(
            word.lemma in ("ok", "okay", "sure", "well", "so", "please", "пожалуйста", "итак")
            for word in words
        )
    polite = all(word.lemma in _VOCABULARY or word.text.lower() in _VOCABULARY for word in content)
    return polite and not all(word.lemma in _ALSO_PLAIN for word in content)


# These are polite only in company: "good morning", but not "in the morning" or "what time?".
_ALSO_PLAIN = word_set(
    "morning afternoon evening day night today time need needed other more all take soon thing way choice "
    "день утро вечер ночь большой мочь клиент связь выбор всегда встреча ясно хороший давать"
)


def _is_russian_wish(words: Sequence[Word]) -> bool:
    """A wish leaves out its verb and stands in the genitive: «Приятного полёта», «Лёгкой вам дороги»."""
    if not 2 <= len(words) <= 6 or not all(is_cyrillic(word.text) for word in words):
        return False
    first = parses(words[0].text.lower())
    rest = [parses(word.text.lower())[0].tag.POS for word in words[1:]]
    return (
        any({"ADJF", "Qual", "gent"} in parse.tag for parse in first)
        and not any({"nomn"} in parse.tag for parse in first)
        and all(part in ("NOUN", "NPRO", "ADJF", "CONJ") for part in rest)
        and not any(word.negates for word in words)
    )
