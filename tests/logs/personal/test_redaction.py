from random import Random

from turnproof.logs import dialog_from_messages
from turnproof.logs.curation.personal.redaction import redact


def test_counts_dialogs_by_kind():
    texts = ["Меня зовут Ольга, телефон 89164027735", "My name is Dana Whitfield", "Where is order 48217?"]
    dialogs = [
        dialog_from_messages([{"role": "user", "content": text}], str(n)) for n, text in enumerate(texts)
    ]
    result = redact(iter(dialogs), random=Random(0))
    assert result.counts == {"name": 2, "phone": 1}
    assert result.summary.startswith("Replaced names in 2 dialogs, phones in 1 dialog.")
    assert result.dialogs[2] == dialogs[2]
