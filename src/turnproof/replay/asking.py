"""Asking for many dialogs' turns at once, with every finished turn kept in the journal."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from turnproof.agents.protocol import Reply
from turnproof.blocking import together
from turnproof.dialog import Dialog, Turn
from turnproof.journal import Journal
from turnproof.replay.answers import logged_messages, logged_reply
from turnproof.replay.player import Player, Replies
from turnproof.wire.dialogs import message_from_json
from turnproof.wire.messages import message_to_json

OnReply = Callable[[Dialog, Turn, Reply], None]


def dialogs_of_answers(journal: Journal) -> list[str]:
    """The dialog's id for each answer of an earlier run."""
    return [key.split(":", 2)[2] for key in journal.earlier if key[0].isdigit()]


async def ask_all(
    player: Player,
    wanted: Iterable[tuple[Dialog, Sequence[Turn]]],
    first_answers: Mapping[str, Replies],
    on_reply: OnReply,
    journal: Journal | None = None,
    attempt: int = 1,
    *,
    whole_dialogs: bool = False,
) -> None:
    """Report one reply for each wanted turn. `attempt` counts the answers that a turn has been asked for.

    With `whole_dialogs`, or an agent that keeps history, a dialog that the journal holds only in part is
    played again from its start: its answers must come from one conversation.
    """
    whole_dialogs |= player.client.keeps_history

    def key(dialog: Dialog, turn: Turn) -> str:
        return f"{attempt}:{turn.number}:{dialog.id}"

    def not_in_journal(dialog: Dialog, turns: Sequence[Turn]) -> list[Turn]:
        if whole_dialogs and journal and any(key(dialog, turn) not in journal.earlier for turn in turns):
            return list(turns)
        left = []
        for turn in turns:
            if journal and (entry := journal.earlier.pop(key(dialog, turn), None)):
                on_reply(dialog, turn, logged_reply([message_from_json(message) for message in entry]))
            else:
                left.append(turn)
        return left

    def keep(dialog: Dialog, turn: Turn, reply: Reply) -> None:
        if journal and not reply.error:
            journal.add(key(dialog, turn), [message_to_json(m) for m in logged_messages(reply)])
        on_reply(dialog, turn, reply)

    portions = (
        (dialog, portion)
        for dialog, turns in wanted
        for portion in player.portions(not_in_journal(dialog, turns))
    )

    async def work() -> None:
        for dialog, portion in portions:
            await player.play(dialog, portion, first_answers.get(dialog.id, {}), partial(keep, dialog))

    # The client holds the limit. The spare workers fill the places of those that wait to retry.
    await together(*(work() for _ in range(2 * player.client.limits.concurrency)))
