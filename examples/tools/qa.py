"""The team's own metric, and a stand-in for the arbiter's model."""

import json
import re


def brevity(answer):
    """1 up to twenty words, and less from there."""
    return min(1, 20 / len(answer.split()))


def stand_in_arbiter(messages):
    """Replies in the form that a model would, but knows only this one rubric, and only the word "voucher"."""
    judged = messages[1]["content"].partition("The answer to judge:")[2]
    said = re.findall(r"^(?:Agent|Tool call): (.+)", judged, re.MULTILINE)[-1]
    met = "voucher" not in said
    return json.dumps(
        {"quotes": [said], "reason": "No gift." if met else "No tool granted a voucher.", "met": met}
    )
