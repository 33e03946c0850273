"""The small words that limit a statement or turn it round."""

import re

from turnproof.text.words import phrases

_RESTRICTS = phrases(
    r"""
    unless|except|excluding|provided|as long as|subject to|on condition|no longer|only
    кроме(?! того)|за исключением|при условии|больше не|(?<!не )(только|лишь)
    """
)
_CONTRASTS = phrases("but|however|though|although|actually|но|однако|впрочем|правда|на самом деле")
_YES_OR_NO = re.compile(r"\W*(?:(?P<yes>yes|yeah|да)|no|nope|нет)\s*(?:[,.!:;—–]|-\s|$)", re.IGNORECASE)


def restricts(text: str) -> bool:
    return _RESTRICTS.search(text) is not None


def contrasts(text: str) -> bool:
    return _CONTRASTS.search(text) is not None


def yes_or_no(text: str) -> int:
    """1 for a text that opens with a yes, -1 for a no."""
    match = _YES_OR_NO.match(text)
    return 0 if not match else 1 if match["yes"] else -1
