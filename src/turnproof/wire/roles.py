"""Who is speaking: the names that logs use for the four roles, and for human operators."""

from dataclasses import replace
from typing import Any, cast

from turnproof.dialog import Dialog, Message, Role
from turnproof.errors import InputError
from turnproof.wire.values import Malformed, shown

#: The metadata field that marks a human operator's message.
SPEAKER = "speaker"

_NAMES = {
    "system": "system, developer, система, системное",
    "user": "user, human, customer, client, visitor, guest, caller, contact, end user, prompter, "
    "клиент, пользователь, посетитель, покупатель, абонент, гость, заказчик",
    "assistant": "assistant, bot, chatbot, chat bot, ai, gpt, chatgpt, bing, bard, model, ai agent, "
    "ai assistant, virtual agent, virtual assistant, agentbot, бот, чат бот, чатбот, робот, ассистент, "
    "помощник, ии, ии агент, ии ассистент, виртуальный ассистент, виртуальный помощник",
    "tool": "tool, function, ipython, observation, function response, tool response, инструмент",
    "agent": "agent, агент",
    "operator": "operator, human agent, human operator, live agent, support, support agent, staff, "
    "оператор, менеджер, консультант, сотрудник, специалист, поддержка, техподдержка",
    "staff": "admin, administrator, moderator, supervisor, manager, light agent, teammate, team member, "
    "админ, администратор, модератор, супервизор, руководитель",
}
_KNOWN = {name: kind for kind, names in _NAMES.items() for name in names.split(", ")}
_TARGETS = ("user", "assistant", "system", "tool", "operator", "skip")
# The first of these that a log has is the one under test: an "agent" beside a bot is a person.
# Other staff count as the agents or operators do.
_ANSWERERS = ("assistant", "agent", "operator", "staff")


def plain(name: object) -> str:
    """A header or role with its letter case, spacing and separators evened out."""
    return " ".join(str(name).casefold().replace("ё", "е").replace("_", " ").replace("-", " ").split())


def option_pairs(option: str | None, flag: str, example: str) -> list[tuple[str, str]]:
    pairs = []
    for pair in filter(str.strip, (option or "").split(",")):
        name, _, value = (part.strip() for part in pair.partition("="))
        if not name or not value:
            raise InputError(
                "{flag}: cannot read {pair}. Write it as {flag} {example}", flag, shown(pair), example
            )
        pairs.append((name, value))
    return pairs


class Roles:
    """Resolves the role names of one log, and remembers which kinds of speaker it has met."""

    def __init__(self, option: str | None = None) -> None:
        self.given: dict[str, str] = {}
        self._met: dict[str, str] = {}
        for name, target in option_pairs(option, "--roles", "NAME=user,NAME=assistant"):
            if plain(target) not in _TARGETS:
                raise InputError(
                    "--roles: {target} is not one of {names}.", shown(target), ", ".join(_TARGETS)
                )
            self.given[plain(name)] = plain(target)

    def lookup(self, name: object) -> str | None:
        return self.given.get(plain(name)) or _KNOWN.get(plain(name))

    def kind(self, name: Any) -> str:
        """A role, or "agent", "operator", "staff" or "skip"."""
        if type(name) is str and name in self._met:
            return self._met[name]
        if name is None or not str(name).strip():
            raise Malformed("role is missing")
        if not (kind := self.lookup(name)):
            raise Malformed(
                "unknown role {name}. Say who that is with --roles {value} (or ={names})",
                shown(name),
                shown(f"{name}=user"),
                ", =".join(_TARGETS[1:]),
            )
        self._met[str(name)] = kind
        return kind

    def score_stand_ins(self, dialogs: list[Dialog]) -> list[Dialog]:
        """In a log with no bot, the operator's answers are the reference."""
        tested = next((kind for kind in _ANSWERERS if kind in self._met.values()), "assistant")
        if tested == "assistant":
            return dialogs
        return [replace(d, messages=tuple(_scored(m, tested) for m in d.messages)) for d in dialogs]


def as_role(kind: str) -> Role:
    return cast(Role, "assistant" if kind in _ANSWERERS else kind)


def _scored(message: Message, speaker: str) -> Message:
    if message.metadata.get(SPEAKER) not in (speaker, "staff"):
        return message
    # An "agent" with no bot beside it may well be one. Operators and staff stay marked as people.
    metadata = {k: v for k, v in message.metadata.items() if (k, v) != (SPEAKER, "agent")}
    return replace(message, scored=True, metadata=metadata)
