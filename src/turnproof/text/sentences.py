"""Where sentences and clauses begin and end."""

import re
import zlib
from collections.abc import Iterator

from turnproof.text.markup import LIST_MARK

#: Start and end in a text, in characters.
Span = tuple[int, int]

_END = re.compile(
    r"""(?<![.!?…])[.!?…]++["»”')]*+(?:[ ]++|(?<=[a-zа-я]{2}[.!?])(?=[A-ZА-Я][a-zа-я]))|[。！？]"""
)
_ABBREVIATION = re.compile(
    r"(?:\b(?i:dr|mr|mrs|ms|prof|st|mt|vs|approx|e\.g|i\.e|ул|пр|просп|пер|пл|наб|им|каб|кв|корп|стр|тел|напр)"
    r"|(?<!\d )(?<!\d)\b[гд]|(?<![°\d])(?<!° )\b[A-ZА-Я])$"
)
_BEFORE_NUMBER = re.compile(r"\b(?i:no|ext|apt|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|ч|д|руб)$")
_CLAUSE_END = re.compile(r"[,;:](?!\d)|[，；]| [—–-] |(?<!\d)—")
_MAX_LENGTH = 400


def lines(text: str, plain: str, block: Span) -> Iterator[Span]:
    """A line that was wrapped in mid-sentence counts as one with the next."""
    start = block[0]
    for match in re.compile("\n").finditer(plain, *block):
        end = match.start()
        following = text[end + 1 : end + 30]
        wrapped = following[:1].islower() and not LIST_MARK.match(following)
        if not (wrapped and (plain[end - 1 : end].isalnum() or plain[end - 1 : end] == ",")):
            yield start, end
            start = end + 1
    yield start, block[1]


def sentences(plain: str, line: Span) -> Iterator[Span]:
    start, end = line
    for match in _END.finditer(plain, start, end):
        if not _goes_on(plain, match):
            yield from _pieces(plain, start, match.end())
            start = match.end()
    yield from _pieces(plain, start, end)


def _goes_on(plain: str, stop: re.Match[str]) -> bool:
    if stop.group().rstrip() != ".":
        return False
    before, following = plain[max(0, stop.start() - 12) : stop.start()], plain[stop.end() : stop.end() + 1]
    if following.islower() or _ABBREVIATION.search(before):
        return True
    return following.isdigit() and _BEFORE_NUMBER.search(before) is not None


def _pieces(plain: str, start: int, end: int) -> Iterator[Span]:
    """Cut a run-on sentence at places chosen by its words, so that two versions of it are cut alike."""
    if end - start > _MAX_LENGTH:
        for word in re.finditer(r"\S{1,100}\s*", plain[(offset := start) : end]):
            stop, text = offset + word.end(), word.group().strip()
            chosen = text[-1] in ",;." or zlib.crc32(text.encode(errors="replace")) % 16 == 0
            if stop - start >= (_MAX_LENGTH // 5 if chosen else _MAX_LENGTH):
                yield start, stop
                start = stop
    yield start, end


def clauses(plain: str, sentence: Span) -> Iterator[Span]:
    start, end = sentence
    for match in _CLAUSE_END.finditer(plain, start, end):
        yield start, match.end()
        start = match.end()
    yield start, end
