"""Agent platforms and frameworks, each described by the options of the protocol http."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from turnproof.agents import ui_messages
from turnproof.agents.http_service import HttpService
from turnproof.agents.protocol import Context
from turnproof.agents.template import merged
from turnproof.agents.transport import parse_url, with_path
from turnproof.connection import Connection
from turnproof.dialog import Message
from turnproof.errors import InputError
from turnproof.wire.values import Json


@dataclass(frozen=True)
class Preset:
    options: Json
    #: Added to an endpoint, unless that ends in the same word or in one of `other_routes`.
    path: str = ""
    other_routes: tuple[str, ...] = ()
    addresses: str = ""
    write: Callable[[Sequence[Message]], Iterator[Json]] = ui_messages.openai

    def __call__(self, connection: Connection, context: Context) -> HttpService:
        url = parse_url(context.address, context.secrets)
        routes = self.path.rpartition("/")[2], *self.other_routes
        if self.path and url.path.rstrip("/").rpartition("/")[2] not in routes:
            url = with_path(url, self.path)
        connection = connection.model_copy(update={"options": merged(self.options, connection.options)})
        service = HttpService(connection, replace(context, address=str(url)), self.write)
        if connection.keeps_history and not service.sends_an_id:
            raise InputError("With keeps_history the request needs an id: put {{ thread_id }} in it.")
        return service


RASA = Preset(
    path="/webhooks/rest/webhook",
    addresses="/webhooks/rest/webhook$",
    options={
        "body": {"sender": "{{ conversation_id }}", "message": "{{ message }}"},
        "answer": ["[*].[text || text(custom.text)][]", "[*].[custom || buttons || attachment || image][]"],
    },
)

DIFY = Preset(
    path="/v1/chat-messages",
    addresses="/v1/chat-messages$",
    options={
        "body": {
            "inputs": {},
            "query": "{{ message }}",
            "user": "{{ conversation_id }}",
            "conversation_id": "{{ their_id }}",
            # Agent apps refuse the blocking mode.
            "response_mode": "streaming",
            "auto_generate_name": False,
        },
        # Newer agents repeat their answer whole in a closing `message`.
        "answer": [
            "event == 'message' && answer",
            "event == 'agent_message' && answer",
            "event == 'workflow_finished' && data.outputs.answer",
        ],
        "replace": "event == 'message_replace' && answer",
        "their_id": "conversation_id",
        "error": "event == 'workflow_finished' && contains(['failed', 'stopped'], data.status) "
        "&& (data.error || data.status)",
        "done": "event == 'message_end'",
        "may_end": "event == 'workflow_finished'",
        "input_tokens": "metadata.usage.prompt_tokens",
        "output_tokens": "metadata.usage.completion_tokens",
    },
)

N8N = Preset(
    options={
        "body": {"action": "sendMessage", "sessionId": "{{ conversation_id }}", "chatInput": "{{ message }}"},
        "answer": ["output || text || [*].[output || text][]", "type == 'item' && content", "plain_text"],
        # The node "Respond to Webhook" streams its whole item as one piece.
        "replace": "type == 'item' && (from_json(content).output || from_json(content)[0].output)",
        "message_end": "type == 'end'",
        "may_end": "type == 'end'",
    },
)

LANGSERVE = Preset(
    path="/invoke",
    other_routes=("stream",),
    write=ui_messages.langchain,
    options={
        "body": {"input": {"messages": "{{ messages }}"}},
        "messages": "output.messages || (output.type == 'ai' && [output])",
        "answer": [
            "text(output) || text(output.content) || output.output || output.answer",
            "event == 'data' && (data || text(content) || answer)",
        ],
        "done": "event == 'end'",
        "input_tokens": "(output || @).usage_metadata.input_tokens",
        "output_tokens": "(output || @).usage_metadata.output_tokens",
        "cached_tokens": "(output || @).usage_metadata.input_token_details.cache_read",
        "reasoning_tokens": "(output || @).usage_metadata.output_token_details.reasoning",
    },
)

LANGGRAPH = Preset(
    path="/runs/wait",
    other_routes=("stream",),
    addresses="/runs/(wait|stream)$",
    options={
        "body": {"assistant_id": "agent", "input": {"messages": "{{ messages }}"}, "if_not_exists": "create"},
        "messages": "messages",
        "answer": [
            "__interrupt__[*].value",
            "event == 'messages' && contains(['ai', 'AIMessageChunk'], data[0].type) "
            "&& text(data[0].content)",
        ],
        "replace": "event == 'messages/partial' && text(data[-1].content)",
        "error": "__error__",
    },
)

VERCEL = Preset(
    write=ui_messages.ai_sdk,
    options={
        "body": {"id": "{{ thread_id }}", "messages": "{{ messages }}", "trigger": "submit-message"},
        "answer": ["type == 'text-delta' && delta", "plain_text"],
        "call": "(type == 'tool-input-available' || type == 'tool-input-error') "
        "&& {id: toolCallId, name: toolName, arguments: input}",
        "result": "(type == 'tool-output-available' || type == 'tool-output-error') && !preliminary "
        "&& {id: toolCallId, content: output, error: errorText}",
        "message_end": "type == 'text-end' || type == 'finish-step'",
        "error": "type == 'abort'",
        "done": "type == 'finish'",
        "input_tokens": "type == 'finish' && usage.promptTokens",
        "output_tokens": "type == 'finish' && usage.completionTokens",
    },
)

VERCEL_4 = replace(VERCEL, write=ui_messages.ai_sdk_4)

AG_UI = Preset(
    write=ui_messages.ag_ui,
    options={
        "body": {
            "threadId": "{{ thread_id }}",
            "runId": "{{ request_id }}",
            "messages": "{{ messages }}",
            "state": {},
            "tools": [],
            "context": [],
            "forwardedProps": {},
        },
        "answer": "(type == 'TEXT_MESSAGE_CONTENT' || type == 'TEXT_MESSAGE_CHUNK') && delta",
        "messages": "type == 'MESSAGES_SNAPSHOT' && messages[?contains(['user', 'assistant', 'tool'], role)]"
        ".{role: role, content: content, tool_calls: toolCalls, tool_call_id: toolCallId}",
        "call": "contains(['TOOL_CALL_START', 'TOOL_CALL_ARGS', 'TOOL_CALL_CHUNK'], type) "
        "&& {id: toolCallId, name: toolCallName, arguments: delta}",
        "result": "type == 'TOOL_CALL_RESULT' && {id: toolCallId, content: content}",
        "message_end": "type == 'TEXT_MESSAGE_END'",
        "error": "type == 'RUN_ERROR' || (type == 'RUN_FINISHED' && outcome.type == 'cancelled')",
        "done": "type == 'RUN_FINISHED'",
    },
)
