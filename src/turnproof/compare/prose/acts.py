"""What a sentence does: asks, refuses, reports an action, sets a limit, says yes or no."""

import re

from turnproof.compare.prose.answer import Answer, Sentence
from turnproof.text.words import Word, is_cyrillic, parses, phrases

_REQUEST = phrases(
    r"""
    (tell|give) (me|us)|let (me|us) know|(i|we)('ll| will)? need (your|to know)
    (please|kindly) (\w+ )?(provide|share|specify|confirm|state|verify)
    confirm(ing)?(?= (that|the|you|a)\b|:)
    ^(what|which|where|when|who|how \w+) (\w+ ){0,2}(do|would|are|will|should|shall) (you|i)
    (назов|уточн|подскаж|скаж|подтверд|напомн|продикту|напиш)(ите|йте)
    ^(пожалуйста, )?(укажите|пришлите|сообщите(?=,| (мне|нам|номер|ваш|сво)))
    """
)
_CONFIRM = phrases(r"confirm\w*|verify|подтверд\w+")
_OPEN_QUESTION = phrases(
    r"""
    (what|which|where|when|who|whom|why|how)(?! about| else)
    как(?! (насчет|вам))|как(ой|ая|ое|ие|ую|ого|ом|им|их)|где|куда|откуда|когда|скольк\w+
    кто|кому|кого|почему|что(?!-| еще)
    """
)
_ASKED = {
    "time": phrases(
        r"""when|time|dates?|days?|how long
        когда|во сколько|врем\w+|дат[аыуе]|числ[оа]|день|час|срок\w*|долго"""
    ),
    "place": phrases(
        r"""where|city|town|area|locat\w+|place|destination|address
        где|куда|откуда|город\w*|район\w*|адрес\w*|мест[ое]"""
    ),
    "amount": phrases(r"how (many|much)|amount|number of|quantity|(?<!во )скольк\w+|количеств\w+|сумм\w+"),
    "person": phrases(r"who|whom|recipient|кто|кому|кого|получател\w+"),
}

_SPEAKER = r"(i|we)('m|'re|'ll be| am| are| was| were| will be)? (\w+ )?"
_REFUSAL = phrases(
    rf"""
    {_SPEAKER}(can't|cannot|can not|couldn't|could not|unable)
    {_SPEAKER}(not|wasn't|weren't|won't be) (able|allowed|permitted|authori[sz]ed)
    {_SPEAKER}(don't|do not) (know|have (access|that|this|the ability|(any )?information))
    as an ai|language model|(outside|beyond) (of )?(my|what i)|not something i|went wrong
    не (с?могу|с?можем|с?мог(ла|ли)?|умею|вправе|уполномочен\w*|удалось|удается|получилось|вышло)
    не (знаю|располагаю|имею|в моей|консультирую)|у меня нет|нет доступа|вне моей
    языковая модель|произошла ошибка|пошло не так
    """
)
_OWN_VOICE = phrases(r"i|as an ai|не (с?могу|с?мог|смогла|умею|вправе|удалось|получилось|вышло|знаю)")
_CONDITION = phrases("if|until|unless|without|before|otherwise|если|пока|без|иначе")
_STAFF = "(support|team|staff|agent|operator|specialist|representative|department|technician|desk)"
_HANDOVER = phrases(
    rf"""
    (contact|call|ask|speak (to|with)|reach out to|(transfer|connect)\w* you) (\w+ ){{0,3}}{_STAFF}
    {_STAFF} (\w+ ){{0,2}}(can|would|will) (have to|need to|help|be able|be the)
    обратитесь|обратиться|(перево|переключ|соедин)\w+ (вас|с)|оператор\w*
    """
)
_SETBACK = phrases(r"sorry|unfortunately|afraid|sadly|apolog\w+|regret|извин\w+|простите|сожалению|увы|жаль")

_RESTRICTS = phrases(
    r"""
    unless|except|excluding|provided (that|you)|as long as|subject to|on condition|no longer|disregard
    only (if|for|when|after|with|on|in|to|applies|apply|valid|available|works)
    (but|however,?|though) (\w+ ){0,4}only|(does not|doesn't|do not|don't) apply
    кроме(?! того)|за исключением|при условии|больше не|не (распространяется|действует)
    (?<!не )(только|лишь) (если|для|при|после|по|в|с|на|до)|(но|однако) (\w+ ){0,4}(только|лишь)
    """
)
_CONTRASTS = phrases(
    """
    but|however|though|although|actually|correction|unfortunately
    но|однако|впрочем|правда|на самом деле|увы
    """
)
_ONLY = phrases(r"only|exclu\w+|только|лишь|исключ\w+")

_DONE = re.compile(
    r"""\b(?:(?:i|we)(?:'ve|[ ]have)?|(?:has|have|'s|'ve)[ ]been|was|were|is|are|'re|it's)
    [ ](?:(?:just|now|successfully|already|gone[ ]ahead[ ]and)[ ])?
    (?!need|located|discovered|searched)(?P<verb>\w{2,}ed|sent|made|put|set|paid|frozen?|bought)\b""",
    re.VERBOSE | re.IGNORECASE,
)
_YES_OR_NO = re.compile(r"\W*(?:(?P<yes>yes|yeah|да)|no|nope|нет)\s*(?:[,.!:;—–]|-\s|$)", re.IGNORECASE)


def asks(sentence: Sentence) -> bool:
    return sentence.is_question or _REQUEST.search(sentence.text) is not None


def asks_openly(sentence: Sentence) -> bool:
    """For a piece of information, not for a yes or no."""
    if sentence.is_question and _OPEN_QUESTION.search(sentence.text):
        return True
    return _REQUEST.search(sentence.text) is not None and not asks_to_confirm(sentence)


def asks_to_confirm(sentence: Sentence) -> bool:
    return asks(sentence) and _CONFIRM.search(sentence.text) is not None


def asked_for(sentence: Sentence) -> set[str]:
    return (
        {what for what, words in _ASKED.items() if words.search(sentence.text)} if asks(sentence) else set()
    )


def refuses(sentence: Sentence) -> bool:
    return _REFUSAL.search(sentence.text) is not None


def hands_over(sentence: Sentence) -> bool:
    return _HANDOVER.search(sentence.text) is not None


def declines(sentence: Sentence) -> bool:
    """A refusal in the agent's own name and with no condition, unlike "we can't ship it without a code"."""
    refusal = _REFUSAL.search(sentence.text)
    return bool(refusal and _OWN_VOICE.match(refusal.group()) and not _CONDITION.search(sentence.text))


def regrets(answer: Answer) -> bool:
    """Whether an apology leads into the matter, as bad news does, rather than standing by itself."""
    for match in _SETBACK.finditer(answer.plain):
        rest = re.match(r"[^.!?\n]{0,200}", answer.plain[match.end() : match.end() + 200])
        if (
            rest
            and not re.match(r"\s+(?:for|about|to hear|за)\b", rest.group())
            and answer.sentence_at(match.end() + rest.end() - 1)
        ):
            return True
    return False


def restricts(text: str) -> bool:
    return _RESTRICTS.search(text) is not None


def contrasts(text: str) -> bool:
    return _CONTRASTS.search(text) is not None


def qualifies(text: str) -> bool:
    return restricts(text) or _ONLY.search(text) is not None


def says_something(sentence: Sentence, *, offers: bool) -> bool:
    """More than a "here you go". `offers` tells whether a question such as "Shall I go on?" counts."""
    if asks(sentence) and not offers:
        return asks_openly(sentence)
    return any(word.is_weighty or word.lemma in ("yes", "да") for word in sentence.words)


def done_verbs(sentence: Sentence) -> list[Word]:
    """The words that report something as done: "I've cancelled", «отменён»."""
    words = sentence.words
    if asks(sentence) or any(word.text.lower().startswith("буд") for word in words):
        return []
    english = {match["verb"].lower() for match in _DONE.finditer(sentence.text)}
    by_me = any(word.text.lower() in ("я", "мы", "готово") for word in words)
    verbs = []
    for index, word in enumerate(words):
        if is_cyrillic(word.text) and word.is_weighty and not (index and words[index - 1].negates):
            tags = [parse.tag for parse in parses(word.text.lower())[:3]]
            in_person = (by_me or not index) and {"VERB", "perf", "past"} in tags[0]
            if in_person or any({"PRTS", "perf"} in tag for tag in tags):
                verbs.append(word)
        elif word.text.lower() in english:
            verbs.append(word)
    return verbs


def reports_action(sentence: Sentence) -> bool:
    return bool(done_verbs(sentence))


def yes_or_no(answer: Answer) -> tuple[bool, tuple[int, int]] | None:
    """The word that an answer opens with, if it is yes or no."""
    match = _YES_OR_NO.match(answer.plain, answer.sentences[0].span[0]) if answer.sentences else None
    if not match:
        return None
    word = answer.words_in(match.span())[0]
    return match["yes"] is not None, (word.start, word.end)
