"""What vendors say of an error in other places than its message and `Retry-After`."""

import re
from collections.abc import Mapping
from typing import Any

from turnproof.wire.values import unquoted

#: Anthropic's spend limits: a tier's or a contract's comes as a 429, and one that the user set as a 400.
SPEND_LIMIT = r"_spend_limit_reached|reached your .{0,30}api usage limits"


def further_details(error: Mapping[str, Any]) -> list[Any]:
    """The provider's own error behind OpenRouter's, and Anthropic's exact code."""
    places = (("metadata", "raw"), ("details", "error_code"))
    return [
        unquoted(error[outer].get(inner)) for outer, inner in places if isinstance(error.get(outer), dict)
    ]


def delay_in_body(body: bytes) -> float | None:
    """Google's `RetryInfo`. A gateway may have put it inside a string."""
    found = re.search(rb'"retryDelay\\*":\s*\\*"(\d+(?:\.\d+)?)(m?)s', body)
    return float(found[1]) / (1000 if found[2] else 1) if found else None
