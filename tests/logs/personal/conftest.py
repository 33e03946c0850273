import pytest

from turnproof.logs.curation.personal.redaction import redact
from turnproof.wire.dialogs import dialog_from_messages


@pytest.fixture
def redacted():
    """Redacts a chat whose texts the user and the agent write in turns, and gives its new texts."""

    def run(*texts, seed=0, keep=()):
        messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]
        (dialog,) = redact([dialog_from_messages(messages)], keep, lambda _: seed).dialogs
        return [message.content for message in dialog.messages]

    return run
