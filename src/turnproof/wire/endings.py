"""Why a model stopped, in every vendor's words. Live replies and logs are held to the same lists."""

ENDING_FIELDS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")
AT_LIMIT = ("length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded")
FILTERED = (
    "content_filter",
    "content-filter",
    "content_filtered",
    "guardrail_intervened",
    "blacklist",
    "safety",
)
