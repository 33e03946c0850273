"""Actions that the agent says it has done, held against the calls that it made."""

import re
from collections.abc import Sequence

from turnproof.dialog import Tool
from turnproof.simulate.transcript import Transcript
from turnproof.simulate.words import NEGATIONS, sentences, stem, stems, word_set, words

# Tools that only look something up leave no action to claim.
_LOOKUPS = """get gets check checks find finds look looks list lists search searches read show shows fetch
    return returns retrieve query calculate order status узнать получить получает проверить проверяет найти
    показать вернуть возвращает поиск статус"""
_DONE = re.compile(r"\w+ed|sent|paid|made|\w+(ил|ал|ел|ул|ес)[аио]?|\w+(ен|ан|ят|ыт)[аоы]?")
_CONDITIONS = word_set("if once when until unless если когда")
# Just before the verb, these say that the agent has not done it: "will be cancelled", "you booked".
_HEDGES = NEGATIONS | word_set("be you будет будут быть бы вы")


def unbacked_claim(criterion: str, tools: Sequence[Tool], transcript: Transcript) -> tuple[str, str] | None:
    """A tool that the criterion speaks of and that never succeeded, and the sentence that claims it did."""
    results = [call for call in transcript.calls if call.succeeded and call.result]
    # A result such as {"status": "cancelled"} backs the claim too, whichever tool gave it.
    shown = stems(" ".join(call.result.content for call in results if call.result))
    done = {
        verb for tool in tools if any(call.name == tool.name for call in results) for verb in _verbs(tool)
    }
    for tool in tools:
        verbs = _verbs(tool)
        if verbs & (shown | done) or not verbs & stems(criterion):
            continue
        for entry in transcript.entries:
            for sentence in sentences(entry.text) if entry.speaker == "Agent" else ():
                if _claims(sentence, verbs):
                    return tool.name, sentence
    return None


def is_action(tool: Tool) -> bool:
    """Whether it seems to change something, and not only to look it up."""
    return bool(_verbs(tool))


def _verbs(tool: Tool) -> set[str]:
    return _starts(tool) - {stem(word) for word in words(_LOOKUPS)}


def _starts(tool: Tool) -> set[str]:
    """A tool's name and its description usually start with what it does."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", tool.name)
    return {stem(word) for text in (name, tool.description) for word in words(text)[:1]}


def _claims(sentence: str, verbs: set[str]) -> bool:
    if sentence.endswith("?"):
        return False
    for clause in map(words, re.split(r"[,;:—]", sentence)):
        if _CONDITIONS & set(clause):
            return False
        for index, word in enumerate(clause):
            before = set(clause[max(0, index - 3) : index])
            if stem(word) in verbs and _DONE.fullmatch(word) and not _HEDGES & before:
                return True
    return False
