"""OpenAI chat: fine-tuning and batch files, logged requests with their responses, or bare messages."""

from turnproof.logs.formats.chats import is_batch_result, read_chats, sample_items
from turnproof.logs.source import Format, Source
from turnproof.wire.items import is_item
from turnproof.wire.payloads import HISTORY_FIELDS


def _recognises(source: Source) -> bool:
    is_pair_or_batch = "preferred_output" in source.head or is_batch_result(source.head)
    return is_pair_or_batch or any(map(is_item, sample_items(source, *HISTORY_FIELDS)))


FORMAT = Format(_recognises, read_chats)
