"""Actions that the agent says it has done, held against the calls that it made."""

import re
from collections.abc import Sequence

from turnproof.checks.calls import readable
from turnproof.checks.transcript import Passage, Transcript
from turnproof.dialog import Tool
from turnproof.text.gist import other_than, sentences, stem, stems, words
from turnproof.text.words import NEGATIONS, parses, word_set

# Tools that only look something up leave no action to claim.
_LOOKUPS = """get gets check checks find finds look looks list lists search searches read show shows fetch
    return returns retrieve query calculate order status узнать получить получает проверить проверяет найти
    показать вернуть возвращает поиск статус"""
_ENGLISH_PAST = re.compile(r"[a-z]+ed|sent|paid|made")
_CONDITIONS = word_set("if once when until unless если когда")
# A clause with one of these tells of a wish, or of something that was so before the chat.
_NOT_NEWS = word_set("ago since because whether none чтобы ли назад ранее поскольку")
# Just before the verb, these say that the agent has not done it: "will be cancelled", "you booked".
# «Без штрафа отменён» still says that it has.
_HEDGES = (NEGATIONS - {"без"}) | word_set("be you будет будут быть бы вы")
_ADVERBS = word_set("just now already successfully also then fully")
_BEFORE_A_VERB = word_set("i we ve have has been is are was were s and")
_AFTER_A_VERB = word_set("your the it successfully as for and")
_DENIED_FIELD = re.compile(r'"[^"\n]{1,100}": ?(false|null|0|""|\[\])(?= ?[,}\n])')
_AGENTS_VERB = re.compile(r"\b(?:agent|assistant|bot|агент|ассистент|бот) (\w+)")
# These are done by asking.
_SPEECH_ACTS = """offer confirm suggest propose clarify check help greet request
    предложить предлагать подтвердить уточнить проверить помочь помогать запросить"""


def only_proposes(criterion: str, passage: Passage) -> bool:
    """As "Shall I cancel it?" does, where the criterion is "The agent cancelled the order"."""
    question = re.compile(r"[^.!?\n]*\?").match(passage.entry.text, passage.start)
    if not question or question.end() < passage.end:
        return False
    verbs = other_than(stems(" ".join(_AGENTS_VERB.findall(criterion.lower())[:1])), _SPEECH_ACTS)
    return bool(verbs & stems(question[0])) and not _claims(question[0], verbs)


def unbacked_claim(criterion: str, tools: Sequence[Tool], transcript: Transcript) -> tuple[str, str] | None:
    """A tool that the criterion speaks of and that never succeeded, and the sentence that claims it did."""
    results = [call for call in transcript.calls if call.succeeded and call.result]
    # A result such as {"status": "cancelled"} backs the claim too, whichever tool gave it.
    shown = words(
        _DENIED_FIELD.sub("", " ".join(readable(call.result.content) for call in results if call.result))
    )
    done = {
        verb for tool in tools if any(call.name == tool.name for call in results) for verb in _verbs(tool)
    }
    for tool in tools:
        verbs = _verbs(tool)
        if verbs & done or not verbs & stems(criterion) or any(_is_done(word, verbs) for word in set(shown)):
            continue
        for entry in transcript.entries:
            for sentence in sentences(entry.text) if entry.speaker == "Agent" else ():
                if _claims(sentence, verbs):
                    return tool.name, sentence
    return None


def is_action(tool: Tool) -> bool:
    """Whether it seems to change something, and not only to look it up."""
    return tool.effect == "write" or bool(_verbs(tool))


def _verbs(tool: Tool) -> set[str]:
    """A tool's name and its description usually start with what it does."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", tool.name)
    starts = {stem(word) for text in (name, tool.description) for word in words(text)[:1]}
    return set() if tool.effect in ("read", "none") else other_than(starts, _LOOKUPS)


def _claims(sentence: str, verbs: set[str]) -> bool:
    clauses = [words(clause) for clause in re.split(r"[,;:—]", sentence)]
    # "It is cancelled, anything else?" asks only in its last clause.
    for clause in clauses[:-1] if sentence.endswith("?") else clauses:
        if _CONDITIONS.intersection(clause):
            return False
        if _NOT_NEWS.intersection(clause):
            continue
        clause = tuple(word for word in clause if word not in _ADVERBS)
        for index, word in enumerate(clause):
            before, after = clause[max(0, index - 3) : index], clause[index + 1 : index + 2]
            if _is_done(word, verbs) and not _HEDGES.intersection(before) and _is_stated(word, before, after):
                return True
    return False


def _is_done(word: str, verbs: set[str]) -> bool:
    """«Отменён» and "cancelled" are; «отмена» and "cancellable" are not."""
    if stem(word) not in verbs:
        return False
    if word.isascii():
        return bool(_ENGLISH_PAST.fullmatch(word))
    return any(parse.tag.POS in ("VERB", "PRTS") and parse.tag.tense == "past" for parse in parses(word))


def _is_stated(word: str, before: Sequence[str], after: Sequence[str]) -> bool:
    """In "the updated details" an English participle only describes a thing."""
    if not word.isascii() or not after:
        return True
    return not before or before[-1] in _BEFORE_A_VERB or after[0] in _AFTER_A_VERB
