"""What sampling gave, in sentences."""

from turnproof.messages import msg
from turnproof.messages.terms import turns_counted
from turnproof.replay.sampling import Sampled
from turnproof.report.text import one_line


def sampling_notes(sampled: Sampled) -> list[str]:
    notes = []
    if sampled.added:
        samples = msg("{n:,} sample|{n:,} samples", sum(map(len, sampled.added.values())))
        notes.append(msg("Added {samples} to {turns}.", samples, turns_counted(len(sampled.added))))
    if sampled.unusable:
        answers = msg("{n:,} answer|{n:,} answers", sampled.unusable.total())
        notes.append(msg("Note: left out {answers}, cut off or with no text.", answers))
    if sampled.stopped:
        notes.append(
            msg(
                "Note: in {turns} a sample stops at a tool call that has no recorded result. "
                "No tool was run.",
                turns_counted(len(sampled.stopped)),
            )
        )
    return notes


def sampling_failure(sampled: Sampled, retry: str) -> str | None:
    """If the agent failed on some turns; `retry` is what asks those again."""
    if not sampled.failed:
        return None
    (dialog_id, number), cause = next(iter(sampled.failed.items()))
    return msg(
        "Sampling failed in {turns}; {retry} asks for those again. "
        "The first is turn {number} of {dialog}: {cause}",
        turns_counted(len(sampled.failed)),
        retry,
        number,
        one_line(dialog_id),
        one_line(cause, 300),
    )
