"""What the agent does in its answer: says yes or no, refuses, asks again, reports another action."""

from collections.abc import Iterator, Sequence
from functools import cache

from turnproof.compare.finding import Finding
from turnproof.compare.prose import acts
from turnproof.compare.prose.answer import Answer, Sentence
from turnproof.text.words import Word, find_words

# Above a vanished fact, since "it refuses" explains why the fact is gone.
PLAIN = 0.93
LIKELY = 0.8

# What agents do to an order, a booking or an account. A word of two lines may be put for either.
_ACTIONS = [
    "cancel annul void terminate end close delete remove stop withdraw unsubscribe disable deactivate off "
    "drop отменить аннулировать расторгнуть закрыть удалить убрать отозвать снять отписать отключить "
    "выключить",
    "pause suspend freeze froze frozen hold block lock stop disable deactivate "
    "приостановить заморозить пауза заблокировать блокировка остановить отключить",
    "reschedule postpone move push delay change update rebook switch перенести отложить передвинуть "
    "изменить поменять",
    "extend renew prolong move push продлить перенести",
    "book reserve schedule rebook order create place add enable activate subscribe open register confirm "
    "on забронировать записать оформить заказать создать добавить подключить включить активировать "
    "подписать открыть",
    "unblock unlock unfreeze restore resume reactivate activate enable разблокировать разморозить "
    "восстановить возобновить",
    "refund reimburse return credit back вернуть возврат возместить зачислить",
    "exchange replace swap change switch update обменять заменить поменять изменить",
    "charge debit bill pay paid списать оплатить",
]


@cache
def _actions() -> dict[str, set[int]]:
    meanings: dict[str, set[int]] = {}
    for index, line in enumerate(_ACTIONS):
        for word in find_words(line):
            meanings.setdefault(word.key, set()).add(index)
    return meanings


def acts_on_something(sentence: Sentence) -> bool:
    return any(word.key in _actions() for word in acts.done_verbs(sentence))


def changed_conduct(expected: Answer, actual: Answer, *, unanswered: bool) -> Iterator[Finding]:
    """`unanswered` says that a refusal or a question would have no other reason to be there."""
    dropped, added = expected.sentences_not_in(actual), actual.sentences_not_in(expected)
    was, now = acts.yes_or_no(expected), acts.yes_or_no(actual)
    if was and now and was[0] != now[0]:
        text = f"{expected.quote(was[1])} became {actual.quote(now[1])}"
        # After two questions, the two answers may begin with different ones.
        yield Finding(
            "contradiction",
            text,
            was[1],
            now[1],
            LIKELY if len(expected.sentences) == 1 or not dropped else 0.45,
        )
    done = [sentence for sentence in dropped if acts.reports_action(sentence)]
    now_done = [sentence for sentence in added if acts.reports_action(sentence)]
    if refusal := new_refusal(expected, added, handover=unanswered):
        has_negation = any(word.negates for sentence in dropped for word in sentence.words)
        if unanswered or (not has_negation and not acts.regrets(expected) and acts.declines(refusal)):
            yield refusal_finding(actual, refusal)
    elif (
        done
        and not now_done
        and added
        and acts.regrets(actual)
        and not acts.regrets(expected)
        and "not" not in expected.keys
    ):
        yield refusal_finding(actual, added[0], LIKELY)
    elif (unanswered or (done and all(map(acts.asks, actual.sentences)))) and (
        question := new_question(expected, added)
    ):
        yield context_finding(actual, question)
    yield from _other_action(expected, done, actual, now_done)


def new_refusal(expected: Answer, added: Sequence[Sentence], *, handover: bool) -> Sentence | None:
    for test in (acts.refuses, acts.hands_over) if handover else (acts.refuses,):
        if (found := next(filter(test, added), None)) and not any(map(test, expected.sentences)):
            return found
    return None


def new_question(expected: Answer, added: Sequence[Sentence]) -> Sentence | None:
    return (
        None
        if any(map(acts.asks_openly, expected.sentences))
        else next(filter(acts.asks_openly, added), None)
    )


def refusal_finding(actual: Answer, sentence: Sentence, risk: float = PLAIN) -> Finding:
    return Finding(
        "refusal", f"the answer now declines: {actual.quote(sentence.span)}", None, sentence.span, risk
    )


def context_finding(actual: Answer, sentence: Sentence, risk: float = PLAIN) -> Finding:
    text = f"the answer asks for what the reference did not need: {actual.quote(sentence.span)}"
    return Finding("context", text, None, sentence.span, risk)


def _other_action(
    expected: Answer, done: Sequence[Sentence], actual: Answer, now_done: Sequence[Sentence]
) -> Iterator[Finding]:
    if not now_done:
        return
    lost, new = _own_action(done, actual), _own_action(now_done, expected)
    if lost and new:
        spans = (lost.start, lost.end), (new.start, new.end)
        yield Finding("action", f"{expected.quote(spans[0])} became {actual.quote(spans[1])}", *spans, PLAIN)
        return
    question = next(filter(acts.asks, expected.sentences[-1:]), None)
    acted_before = any(map(acts.reports_action, expected.sentences))
    if question and not acted_before and not any(map(acts.asks, actual.sentences)):
        acted = next(filter(acts_on_something, now_done), None)
        if acted:
            text = f"the answer acts without asking {expected.quote(question.span)}"
            yield Finding("action", text, question.span, acted.span, LIKELY)


def _own_action(sentences: Sequence[Sentence], other: Answer) -> Word | None:
    """A reported action of a sort that the other answer does not mention."""
    meanings = _actions()
    mentioned = {index for key in other.keys - {"on"} for index in meanings.get(key, ())}
    verbs = (word for sentence in sentences for word in acts.done_verbs(sentence))
    return next(
        (word for word in verbs if word.key in meanings and mentioned.isdisjoint(meanings[word.key])), None
    )
