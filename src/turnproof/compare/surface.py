"""Faults that show without understanding an answer: its language, a cut-off, a loop, leaked machinery."""

import re
from collections import Counter
from collections.abc import Iterator

from turnproof.compare.finding import Finding
from turnproof.compare.prose.answer import Answer
from turnproof.text.language import is_other_language, language_of, script
from turnproof.text.markup import LIST_MARK
from turnproof.text.quoting import quote
from turnproof.text.sentences import Span
from turnproof.text.words import word_set

_LEAKS = {
    "an unfilled template": r"""
        \{\{[^{}\n]{0,80}\}\} | \{%[^{}\n]{1,80}%\} | <%[^<>\n]{1,80}%>
        | [$\#]?\{[^\W\d][\w.\[\]]{0,60}(?::[^{}\s]{1,10})?\} | \{\d?\}
        | %\(\w{1,40}\)[sd] | (?<![\w%])%[sd]\b | %[A-Z_]{3,40}% | \$[A-Z]{2,20}_[A-Z_]{2,40}
        | [\[<](?:
            [A-ZА-Я]{2,20}(?:[_ ][A-ZА-Я]{2,20}){1,4} | [^\W\d_]{2,20}(?:_[^\W_]{1,20}){1,4}
            | (?i:(?:insert|your|customer|встав|укаж|ваш)[\w' ]{0,40}
                | (?:\w{1,20}[ ]){0,2}(?:name|date|amount|number|link|address|time|price)
                | (?:имя|дата|сумма|номер|ссылка|адрес|время|название)[\w ]{0,30})
        )[\]>](?!\()""",
    "a program's empty value": r"""
        \[object[ ]\w{1,20}\] | \b(?:undefined|NaN|Invalid[ ]Date)\b | \bnull\b(?![ ]and[ ]void)
        | (?<=\w[ ])None\b(?![ ]of) | (?<=\$)(?:None|nan)\b""",
    "raw JSON": r"""\{\s{0,20}["'][\w -]{1,40}["']\s{0,3}:""",
    "a model's control text": r"""
        <\|[\w ]{1,40}\|> | \[/?(?:INST|TOOL_CALLS)\] | <</?SYS>> | </s> | <(?:start|end)_of_turn>
        | </?(?:think|thinking|tool_call|tool_use|function\w{0,10}|system|assistant|answer)\b[^<>\n]{0,60}>
        | ^[\#\s]{0,5}(?:User|Human|Assistant|System|Thought|Action[ ]Input|Пользователь|Ассистент):
        | \b[a-z]{2,20}(?:_[a-z]{2,20}){1,4}\((?:\w{1,30}=|["'{)])""",
    "an error message": r"""
        Traceback[ ]\(most | \b[A-Z][A-Za-z]{2,40}(?:Error|Exception)\b
        | (?i:internal[ ]server[ ]error|bad[ ]gateway|rate[ ]limit[ ]exceeded|error[ ]code:[ ]\d{3})""",
    "garbled characters": r"""
        \ufffd | (?:[ÐÑ][^\x00-\x7f]){2} | â€ | (?:\\u[0-9a-fA-F]{4}){2} | (?:Р[°-»Ѐ-Џђ-џ]){2} | \\n\\n""",
}
_LEAK_PATTERNS = {what: re.compile(pattern, re.VERBOSE | re.MULTILINE) for what, pattern in _LEAKS.items()}

_NEVER_LAST = word_set(
    "the an and or but your our their my because if than whose i'll we'll you'll i've we've you've и или "
    "но а чтобы если что в во на с со к по о об от до из у за для при через без ваш ваша ваше ваши вашего "
    "вашей вашу который которая которые не"
)
# A question may end on these: "what time is it for".
_SELDOM_LAST = word_set("a to of at with from for by is are will be been has have can called within")


def surface_faults(expected: Answer, actual: Answer) -> list[Finding]:
    """Only those that the reference does not share."""
    if not actual.text.strip() or (
        expected.words and not actual.words and not actual.text.strip(" \n.…-*#`_")
    ):
        return [Finding("empty", "the answer is empty")]
    findings = list(_leaks(expected, actual)) or list(_language_switch(expected, actual))
    if (loop := _loop(actual)) and not _loop(expected):
        findings.append(Finding("loop", f"the answer repeats {actual.quote(loop)}", actual_span=loop))
    if _is_cut_off(expected, actual):
        span = (actual.words[-5:][0].start, len(actual.text.rstrip()))
        findings.append(
            Finding("cut_off", f"the answer breaks off at {actual.quote(span)}", None, span, 0.95)
        )
    return findings


def _leaks(expected: Answer, actual: Answer) -> Iterator[Finding]:
    for what, pattern in _LEAK_PATTERNS.items():
        if (match := pattern.search(actual.text)) and not pattern.search(expected.text):
            yield Finding(
                "leak", f"the answer shows {what}: {quote(match.group())}", actual_span=match.span()
            )


def _language_switch(expected: Answer, actual: Answer) -> Iterator[Finding]:
    if is_other_language(expected.language, actual.language):
        text = f"the answer is in {actual.language}, the reference in {expected.language}"
        yield Finding("language", text, actual_span=(0, len(actual.text)))
        return
    known = {expected.language, *(language_of(sentence.words) for sentence in expected.sentences)}
    scripts = {"", "LATIN", "GREEK", "MICRO", *(script(word.text[0]) for word in expected.words)}
    if scripts & {"CJK", "HIRAGANA", "KATAKANA"}:
        scripts |= {"CJK", "HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA", "IDEOGRAPHIC"}
    for sentence in actual.sentences:
        new = [word for word in sentence.words if word.key not in expected.keys and word.text.islower()]
        language = language_of(sentence.words) if len(new) >= 4 else None
        strays = [
            word
            for word in sentence.words
            if script(word.text[0]) not in scripts and not word.text[0].isupper()
        ]
        if expected.language and (
            strays or all(is_other_language(language, other) for other in known if other)
        ):
            text = f"part of the answer is not in {expected.language}: {actual.quote(sentence.span)}"
            yield Finding("language", text, None, sentence.span, 0.9)
            return


def _loop(answer: Answer) -> Span | None:
    """A run of words said again and again: four times for one word, twice for a whole sentence's worth."""
    keys = [word.text.lower() for word in answer.words]
    last_seen: dict[tuple[str, ...], int] = {}
    period = run = 0
    for index in range(len(keys)):
        pair = tuple(keys[max(0, index - 1) : index + 1])
        if period and keys[index] == keys[index - period]:
            run += 1
        else:
            period, run = index - last_seen.get(pair, index), 2
        last_seen[pair] = index
        if period and run >= max(3, period * (1 if period >= 6 else 2)):
            unit = answer.words[index - run + 1 : index - run + 1 + period]
            if any(word.text.isalpha() for word in unit):
                return unit[0].start, unit[-1].end
    counts = Counter(
        (sentence.parent, sentence.wording) for sentence in answer.sentences if len(sentence.words) > 3
    )
    return next((s.span for s in answer.sentences if counts[s.parent, s.wording] >= 3), None)


def _is_cut_off(expected: Answer, actual: Answer) -> bool:
    ending = actual.plain.rstrip().removesuffix("...").removesuffix("…").rstrip()
    if not actual.words or not expected.words or not (ending[-1:].isalnum() or ending[-1:] in ",:(«—-"):
        return False
    last = actual.words[-1].text
    if last == expected.words[-1].text and expected.plain.rstrip(" \n.!?…").endswith(ending[-1]):
        return False
    if ending[-1] in ":(«" or (ending[-1] == "," and expected.plain.rstrip()[-1] in ".!?"):
        return True
    if actual.text.count("**") % 2 > expected.text.count("**") % 2:
        return True
    if actual.is_russian_or_english and last in _NEVER_LAST and ending.endswith(f" {last}"):
        return True
    if expected.plain.rstrip()[-1] not in ".!?。":
        return False
    if actual.language == "English" and last in _SELDOM_LAST and "?" not in expected.plain:
        return True
    # The last sentence is the beginning of one in the reference, or stops within one of its words.
    reference = " ".join(expected.plain.split())
    tail = " ".join(ending.split()[-3:])
    if not last.isalpha() or len(tail) < 12 or tail not in reference:
        return False
    if (
        last.lower() not in {word.text.lower() for word in expected.words}
        and actual.words[-1].key not in expected.keys
    ):
        return True
    in_list = LIST_MARK.match(actual.text.rstrip().rpartition("\n")[2])
    begun = actual.sentences[-1].text if actual.sentences and not in_list else ""
    return len(begun) >= 12 and any(sentence.text.startswith(f"{begun} ") for sentence in expected.sentences)
