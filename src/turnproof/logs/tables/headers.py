"""What support tools call their columns, in English and Russian."""

import re

from turnproof.errors import InputError
from turnproof.wire.roles import option_pairs, plain
from turnproof.wire.values import shown

EXAMPLE = "dialog_id=A,role=B,content=C"
TEXTS = ("content", "question", "answer", "operator")
_SYNONYMS = {"user": "question", "assistant": "answer", "turn": "turn_id", "text": "content"}


def header_name(text: object) -> str:
    """One spelling for dialogId, Dialog-ID: and DIALOG_ID."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[.:*/\ufeff]|\(.*\)", " ", str(text)[:100])
    return plain(words.replace("№", " номер ").replace("#", " number "))


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split(", "))


def _numbers_of(english: str, russian: str) -> tuple[str, ...]:
    return (
        *(
            f"{noun}{label}"
            for noun in _names(english)
            for label in (" id", "id", " number", " no", " index")
        ),
        *(
            f"{label} {noun}"
            for noun in _names(russian)
            for label in ("id", "ид", "номер", "идентификатор", "код")
        ),
    )


_DIALOG_IDS = (
    *_numbers_of(
        "dialog, dialogue, conversation, conv, chat, session, thread, ticket, case",
        "диалога, чата, сессии, обращения, беседы, разговора, тикета, заявки",
    ),
    *_names("диалог id, чат id"),
)

#: For each field, its usual headers, and then those that count only when no usual one is there.
HEADERS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "dialog_id": (
        _DIALOG_IDS,
        _names(
            "dialog, dialogue, conversation, chat, session, thread, ticket, диалог, чат, сессия, "
            "обращение, тикет, заявка, беседа, id, ид"
        ),
    ),
    "turn_id": (
        (*_numbers_of("turn", "хода, шага, реплики"), *_names("turn, ход, шаг")),
        _names("step, seq, sequence, position, message number, message no, message index, номер сообщения"),
    ),
    "role": (
        _names(
            "role, speaker, sender, author, from, who, actor, participant, sender type, author type, "
            "sender role, author role, speaker role, user type, роль, автор, отправитель, кто, от кого, "
            "говорящий, участник, сторона, тип отправителя, тип автора, роль отправителя, кто пишет, кто "
            "написал, кто ответил, автор сообщения, отправитель сообщения, роль автора, роль участника, "
            "тип участника, тип пользователя, автор реплики, спикер, собеседник, message author, "
            "message sender, sent by, participant type, participant role, actor type, user role"
        ),
        _names("type, message type, source, user, name, тип, тип сообщения, источник, имя, пользователь"),
    ),
    "content": (
        _names(
            "content, text, message, message text, message body, message content, body, utterance, msg, "
            "comment body, comment text, текст, сообщение, текст сообщения, тело сообщения, содержимое, "
            "реплика, текст реплики, содержание, фраза"
        ),
        _names("value, comment, комментарий"),
    ),
    "question": (
        _names(
            "question, query, prompt, request, user message, user input, user query, user question, user "
            "text, customer message, customer question, client message, вопрос, запрос, вопрос клиента, "
            "текст вопроса, вопрос пользователя, запрос клиента, запрос пользователя, сообщение клиента, "
            "сообщение пользователя, реплика клиента"
        ),
        _names("input, messages, user, customer, client, human, q, клиент, пользователь"),
    ),
    "answer": (
        _names(
            "answer, response, reply, completion, bot answer, bot response, bot reply, bot message, "
            "assistant message, assistant response, ai response, expected answer, ответ, ответ бота, текст "
            "ответа, ответ ассистента, сообщение бота, реплика бота, эталонный ответ"
        ),
        _names("output, bot, assistant, ai, reference, expected, a, бот, ассистент"),
    ),
    "operator": (
        _names(
            "operator answer, operator response, operator reply, agent answer, agent response, agent "
            "reply, agent message, ответ оператора, ответ агента, ответ поддержки"
        ),
        _names("operator, agent, оператор"),
    ),
    "timestamp": (
        _names(
            "timestamp, datetime, date time, date and time, created at, created, sent at, sent, ts, дата и "
            "время, дата время, время сообщения, время отправки, дата сообщения, дата отправки, дата "
            "создания"
        ),
        _names("start time, started at, create time, время начала"),
    ),
    "date": (_names("date, дата"), ()),
    "time": (_names("time, время"), ()),
}
KNOWN_HEADERS = frozenset(name for tiers in HEADERS.values() for tier in tiers for name in tier)
HEADERS |= {
    "message_id": (_names("message id, utterance id, comment id, id сообщения"), ()),
    "parent_id": (_names("parent message id"), ()),
    "annotator": (
        tuple(
            name
            for noun in _names("annotator, rater, labeler, labeller, worker, reviewer, judge, coder")
            for name in (noun, f"{noun} id", f"{noun} name")
        )
        + _names("разметчик, id разметчика, асессор, id асессора, аннотатор"),
        (),
    ),
    # These are told by their values.
    **dict.fromkeys(("messages", "private", "public"), ((), ())),
}


def given_columns(option: str | None) -> dict[str, str]:
    given = {}
    for name, column in option_pairs(option, "--columns", EXAMPLE):
        field = _SYNONYMS.get(name.lower(), name.lower())
        if field not in HEADERS:
            raise InputError("--columns: {name} is not one of {names}.", shown(name), ", ".join(HEADERS))
        given[field] = column
    return given
