"""The title that a page gives each kind of finding."""

from turnproof.messages import msg

TITLES = {
    "number": msg("A number changed"),
    "date": msg("A date changed"),
    "time": msg("A time changed"),
    "name": msg("A name changed"),
    "id": msg("An id or link changed"),
    "swap": msg("Values traded places"),
    "omission": msg("Something was left out"),
    "unsupported": msg("Unsupported statement"),
    "contradiction": msg("Contradicts the reference"),
    "refusal": msg("Refusal"),
    "action": msg("Wrong action"),
    "context": msg("Lost context"),
    "language": msg("Another language"),
    "cut_off": msg("Cut off"),
    "loop": msg("Repeats itself"),
    "leak": msg("Leaked template or data"),
    "structure": msg("Structured answer changed"),
    "empty": msg("Empty answer"),
    "similarity": msg("Low similarity"),
    "judge": msg("The judge's opinion"),
    "tool_missing": msg("Tool call missing"),
    "tool_extra": msg("Extra tool call"),
    "tool_changed": msg("Tool arguments changed"),
    "tool_order": msg("Calls in another order"),
    "tool_sample": msg("Calls as in a sample"),
    "tool_malformed": msg("Malformed tool call"),
    "tool_schema": msg("Call breaks the tool's schema"),
    "tool_unknown": msg("Unknown tool"),
}
