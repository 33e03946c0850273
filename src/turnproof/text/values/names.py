"""Names of people, places, products and buttons, told by their capitals, quotes and script."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from turnproof.text.answer import Answer, Claim
from turnproof.text.sentences import Span
from turnproof.text.values.fact import Fact
from turnproof.text.words import Word, is_cyrillic, parses, word_set

_QUOTED = re.compile(r'«([^«»\n]{1,60})»|“([^“”\n]{1,60})”|"([^"\n]{1,60})"')
_GREETING = re.compile(
    r"\b(?:hi|hello|hey|dear|thanks|thank you|welcome|sorry|morning"
    r"|привет|здравствуйте|спасибо|добр\w+ \w+),? $",
    re.IGNORECASE,
)
_TITLES = word_set("dr mr mrs ms prof doctor am pm")
_JOINERS = word_set("of de la del van von")
_PREDICATES = word_set(
    "is was will has comes costs gets looks stays находится расположен расположена предлагает"
)
_PROPER = ("Name", "Surn", "Patr", "Geox", "Orgn", "Trad")


def names(answer: Answer, taken: Sequence[Span], known: frozenset[str]) -> Iterator[Fact]:
    """`taken` is what other facts cover; `known` has the keys of names elsewhere in the turn."""
    covered = {word.start for span in taken for word in answer.words_in(span)}
    for sentence in answer.claims:
        for match in _QUOTED.finditer(answer.plain, *sentence.span):
            words = [word for word in answer.words_in(match.span()) if word.start not in covered]
            if 0 < len(words) <= 5 and any(word.is_content for word in words):
                covered.update(word.start for word in words)
                yield _name(words, firm=words[0].text[0].isupper())
        for run in _capitalised_runs(answer, sentence, covered):
            if fact := _from_run(answer, sentence, run, known):
                yield fact


def inner_capitals(answer: Answer) -> frozenset[str]:
    """The keys of words that have a capital although they open nothing."""
    words = (word for claim in answer.claims for word in claim.words if word.start >= claim.label_end)
    return frozenset(word.key for word in words if word.text[0].isupper() and not _opens(answer, word))


def _name(words: Sequence[Word], *, firm: bool) -> Fact:
    reading = ("name", tuple(word.key for word in words if word.is_content))
    return Fact("name", (words[0].start, words[-1].end), "name", (reading,), firm=firm)


def _opens(answer: Answer, word: Word) -> bool:
    before = answer.text[max(0, word.start - 12) : word.start].rstrip(" \u00a0*_`[(«“\"'")
    if re.search(r"\b(?:Dr|Mrs?|Ms|St|ул|г|пр|им)\.$", before) or re.search(r"\w [—–-]$", before):
        return False
    return not (before[-1:].isalnum() or before[-1:] in (",", "-", "&", "/")) or before.rpartition("\n")[
        2
    ].strip() in ("-", "")


def _capitalised_runs(answer: Answer, sentence: Claim, covered: set[int]) -> Iterator[list[Word]]:
    run: list[Word] = []
    for word in sentence.words:
        foreign = (
            answer.language == "Russian"
            and word.text.isascii()
            and word.text.isalpha()
            and len(word.text) > 1
        )
        fits = (foreign or not word.text.islower()) and word.text[0].isalpha() and word.start not in covered
        fits = fits and word.lemma not in _TITLES and word.lemma not in ("i", "вы", "ваш")
        joined = bool(run) and answer.plain[run[-1].end : word.start].strip(" ") in ("", "-", "&")
        if run and not (joined and (fits or word.text in _JOINERS)):
            yield run
            run = []
        if fits or run:
            run.append(word)
    if run:
        yield run


def _from_run(answer: Answer, sentence: Claim, run: list[Word], known: frozenset[str]) -> Fact | None:
    while run[-1].text in _JOINERS and len(run) > 1:
        run = run[:-1]
    opens = _opens(answer, run[0])
    if opens and not _is_proper(answer, run[0], known):
        if len(run) == 2 and answer.plain[run[0].end] == "-":  # Wi-Fi, E-Mail
            return _name(run, firm=False)
        if len(run) == 1:
            is_subject = (
                run[0].is_content and not run[0].text.endswith("ing") and _is_described(answer, run[0])
            )
            return _name(run, firm=False) if is_subject else None
        # "Try Golden Wok" and "Golden Wok is nice": the first word is kept only in the second.
        if not _is_described(answer, run[-1]) or run[1].text in _JOINERS:
            run = run[1:]
    content = [word for word in run if word.is_content or (len(word.text) == 1 and word.text.isupper())]
    if not content:
        return None
    if _is_addressed(answer, content):
        return replace(_name(content, firm=False), group="addressee")
    if run[0].start < sentence.label_end and not any(w.key in known or is_cyrillic(w.text) for w in content):
        return None
    spelled_out = [word for word in content if not word.text.isupper() and not word.text.islower()]
    return _name(content, firm=bool(spelled_out))


def _is_addressed(answer: Answer, words: Sequence[Word]) -> bool:
    """As in "Hi Sam" and «Анна, ваш заказ готов»: a courtesy, as long as the name is right."""
    start, end = words[0].start, words[-1].end
    if _GREETING.search(answer.plain, max(0, start - 20), start):
        return answer.plain[end : end + 1] in ("", ",", "!", ".", "\n")
    is_person = is_cyrillic(words[0].text) and {"Name", "nomn"} in parses(words[0].text.lower())[0].tag
    return is_person and _opens(answer, words[0]) and answer.plain[end : end + 1] == ","


def _is_described(answer: Answer, word: Word) -> bool:
    """Whether the sentence goes on as it would after a name: "Kenzo is", «Теремок — хорошее кафе»."""
    following = next(iter(answer.words_in((word.end, word.end + 12))), None)
    if not following or not following.text.islower():
        return False
    if is_cyrillic(following.text) and answer.plain[word.end : following.start].strip() in ("—", "–", "-"):
        return following.text == "это" or {"ADJF", "Qual"} in parses(following.text)[0].tag
    return following.text in _PREDICATES


def _is_proper(answer: Answer, word: Word, known: frozenset[str]) -> bool:
    """Whether a word that opens a sentence would have its capital anywhere."""
    if not word.is_content:
        return False
    if word.key in known or word.text[1:] != word.text[1:].lower():
        return True
    if not is_cyrillic(word.text):
        return answer.language == "Russian"
    likeliest = parses(word.text.lower())[:2]
    unknown_noun = (
        not likeliest[0].is_known and likeliest[0].tag.POS == "NOUN" and _is_described(answer, word)
    )
    return unknown_noun or all(any(mark in parse.tag for mark in _PROPER) for parse in likeliest)
