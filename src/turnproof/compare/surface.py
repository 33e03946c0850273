"""Faults that show without understanding an answer: its language, a cut-off, a loop, leaked machinery."""

import re
from collections import Counter
from collections.abc import Iterator

from turnproof.compare.finding import Finding
from turnproof.compare.synonyms import synonyms
from turnproof.messages import msg, recognised
from turnproof.messages.terms import LANGUAGES
from turnproof.text.answer import Answer
from turnproof.text.language import is_other_language, language_of, script
from turnproof.text.markup import blank
from turnproof.text.quoting import quote
from turnproof.text.sentences import Span
from turnproof.text.words import is_cyrillic, is_known, word_set

_LEAKS = {
    msg("an unfilled template"): r"""
        \{\{[^{}\n]{0,80}\}\} | \{%[^{}\n]{1,80}%\} | <%[^<>\n]{1,80}%>
        | [$\#]?\{[^\W\d][\w.\[\]]{0,60}(?::[^{}\s]{1,10})?\} | \{\d?\}
        | %\(\w{1,40}\)[sd] | (?<![\w%])%[sd]\b | %[A-Z_]{3,40}% | \$[A-Z]{2,20}_[A-Z_]{2,40}
        | [\[<](?:
            [A-ZА-Я]{2,20}(?:[_ ][A-ZА-Я]{2,20}){1,4} | [^\W\d_]{2,20}(?:_[^\W_]{1,20}){1,4}
            | (?i:(?:insert|your|customer|встав|укаж|ваш)[\w' ]{0,40}
                | (?:\w{1,20}[ ]){0,2}(?:name|date|amount|number|link|address|time|price)
                | (?:имя|дата|сумма|номер|ссылка|адрес|время|название)[\w ]{0,30})
        )[\]>](?!\()""",
    msg("a program's empty value"): r"""
        \[object[ ]\w{1,20}\] | \b(?:undefined|NaN|Invalid[ ]Date)\b | \bnull\b(?![ ]and[ ]void)
        | (?<=\w[ ])None\b(?![ ]of) | (?<=\$)(?:None|nan)\b""",
    msg("raw JSON"): r"""\{\s{0,20}["'][\w -]{1,40}["']\s{0,3}:""",
    msg("a model's control text"): r"""
        <\|[\w ]{1,40}\|> | \[/?(?:INST|TOOL_CALLS)\] | <</?SYS>> | </s> | <(?:start|end)_of_turn>
        | </?(?:think|thinking|tool_call|tool_use|function\w{0,10}|system|assistant|answer)\b[^<>\n]{0,60}>
        | ^[\#\s]{0,5}(?:User|Human|Assistant|System|Thought|Action[ ]Input|Пользователь|Ассистент):
        | \b[a-z]{2,20}(?:_[a-z]{2,20}){1,4}\((?:\w{1,30}=|["'{)])""",
    msg("an error message"): r"""
        Traceback[ ]\(most | \b[A-Z][A-Za-z]{2,40}(?:Error|Exception)\b
        | (?i:internal[ ]server[ ]error|bad[ ]gateway|rate[ ]limit[ ]exceeded|error[ ]code:[ ]\d{3})""",
    msg("garbled characters"): r"""
        \ufffd | (?:[ÐÑ][^\x00-\x7f]){2} | â€ | (?:\\u[0-9a-fA-F]{4}){2} | (?:Р[°-»Ѐ-Џђ-џ]){2} | \\n\\n
        | ([^\W\d_xXхХ])\1{11}""",
}
_LEAK_PATTERNS = {what: re.compile(pattern, re.VERBOSE | re.MULTILINE) for what, pattern in _LEAKS.items()}
_CODE = re.compile(r"```.*?```|`[^`\n]+`", re.DOTALL)
_NEVER_IN_CODE = (msg("an error message"), msg("garbled characters"))
#: An answer of so many words has room for an example in code.
_LONG = 40

_NEVER_LAST = word_set(
    "the an and or but your our their my because if than whose i'll we'll you'll i've we've you've и или "
    "но а чтобы если что в во на с со к по о об от до из у за для при через без ваш ваша ваше ваши вашего "
    "вашей вашу который которая которые не"
)
# A question may end on these: "what time is it for".
_SELDOM_LAST = word_set("a to of at with from for by is are will be been has have can called within")


def surface_faults(expected: Answer, actual: Answer, question: str) -> list[Finding]:
    """Only those that the reference does not share."""
    if not actual.text.strip() or (expected.words and not actual.words):
        return [Finding("empty", msg("the answer is empty"))]
    findings = list(_leaks(expected, actual, question)) or list(_language_switch(expected, actual))
    if (loop := _loop(actual)) and not _loop(expected):
        findings.append(
            Finding("loop", msg("the answer repeats {loop}", actual.quote(loop)), actual_span=loop)
        )
    if _is_cut_off(expected, actual):
        span = (actual.words[-5:][0].start, len(actual.text.rstrip()))
        findings.append(
            Finding("cut_off", msg("the answer breaks off at {text}", actual.quote(span)), None, span, 0.95)
        )
    return findings


def _leaks(expected: Answer, actual: Answer, question: str) -> Iterator[Finding]:
    """Code has placeholders, JSON and calls by right. So has an answer to a user who has quoted them."""
    prose = (
        _CODE.sub(blank, actual.text)
        if "`" in expected.text + question or len(actual.words) > _LONG
        else actual.text
    )
    for what, pattern in _LEAK_PATTERNS.items():
        match = pattern.search(actual.text if what in _NEVER_IN_CODE else prose)
        if match and not pattern.search(expected.text) and not pattern.search(question):
            yield Finding(
                "leak",
                msg("the answer shows {what}: {match}", what, quote(match.group())),
                actual_span=match.span(),
            )


def _named(language: str | None) -> str:
    return recognised(language or "", LANGUAGES)


def _language_switch(expected: Answer, actual: Answer) -> Iterator[Finding]:
    if is_other_language(expected.language, actual.language):
        text = msg(
            "the answer is in {actual}, the reference in {expected}",
            _named(actual.language),
            _named(expected.language),
        )
        yield Finding("language", text, actual_span=(0, len(actual.text)))
        return
    known = {expected.language, *(language_of(sentence.words) for sentence in expected.claims)}
    scripts = {"", "LATIN", "GREEK", "MICRO", *(script(word.text[0]) for word in expected.words)}
    if scripts & {"CJK", "HIRAGANA", "KATAKANA"}:
        scripts |= {"CJK", "HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA", "IDEOGRAPHIC"}
    for sentence in actual.claims:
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
            text = msg(
                "part of the answer is not in {language}: {text}",
                _named(expected.language),
                actual.quote(sentence.span),
            )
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
        (sentence.subject, sentence.wording) for sentence in answer.claims if len(sentence.words) > 3
    )
    return next((s.span for s in answer.claims if counts[s.subject, s.wording] >= 3), None)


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
    if not (last.isalpha() and last.islower() and actual.text.rstrip(" \n.…").endswith(last)):
        return False
    if _is_fragment(expected, actual):
        return True
    # The last sentence is the beginning of one in the reference.
    begun = actual.claims[-1].text if actual.claims and actual.claims[-1].block.kind == "text" else ""
    return len(begun) >= 12 and any(claim.text.startswith(f"{begun} ") for claim in expected.claims)


def _is_fragment(expected: Answer, actual: Answer) -> bool:
    """Whether the last word is the start of one that either answer has, or else no word at all."""
    *earlier, word = actual.words
    others = {other.text.lower(): other.key for other in (*expected.words, *earlier)}
    if word.text in others or not word.is_content:
        return False
    longer = [
        key for text, key in others.items() if text.startswith(word.text) and len(text) > len(word.text) + 1
    ]
    if any(key != word.key for key in longer):
        return True
    if actual.language == "Russian":
        return is_cyrillic(word.text) and not is_known(word.text)
    # The English table lacks many a word, so it is asked only where a full stop is due.
    last = actual.claims[-1] if actual.claims else None
    in_prose = last and last.block.kind == "text" and last.label_end == last.span[0] and len(last.words) > 3
    return bool(in_prose and actual.language == "English" and (longer or not synonyms(word.key)))
