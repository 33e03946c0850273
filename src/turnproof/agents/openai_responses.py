"""OpenAI's Responses API."""

from collections.abc import Iterator

from aiohttp import ClientResponse

from turnproof.agents.endings import is_response_cut_off
from turnproof.agents.history import system_text, to_send
from turnproof.agents.http_body import cut_short, is_stream, read_json, read_json_events
from turnproof.agents.http_errors import failure_in_body
from turnproof.agents.model_api import Choices, ModelApi, named_schema, optional, schema_note
from turnproof.agents.openai_chat import OPENAI_KEY, OPENAI_URL
from turnproof.agents.protocol import Reply, Request
from turnproof.agents.usage import usage_of
from turnproof.dialog import Message
from turnproof.wire.chat import function_of
from turnproof.wire.replies import from_output
from turnproof.wire.values import Json

_PHASES = ("commentary", "final_answer")


class OpenAIResponses(ModelApi):
    addresses = r"/responses$"
    path = "/responses"
    default_url = OPENAI_URL
    takes_seed = False

    def set_up(self) -> None:
        self.transport.use_bearer(self.transport.key(*OPENAI_KEY))

    def write(self, request: Request) -> tuple[Json, Choices]:
        sent = to_send(request.messages, only_new=self.keeps_history, unique_ids=True)
        body: Json = {"input": [item for m in sent for item in _items(m)], "store": self.keeps_history}
        choices = optional(temperature=request.temperature)
        # Instructions do not carry over from the previous response.
        if instructions := system_text(request.messages):
            body["instructions"] = instructions
        if previous := self.their_ids.get(request.conversation_id):
            body["previous_response_id"] = previous
        if request.tools:
            # Strict mode, the default here, would make every optional argument required.
            body["tools"] = [{"type": "function", **function_of(t), "strict": False} for t in request.tools]
            if not self.keeps_history:
                choices |= optional(include=["reasoning.encrypted_content"])
        if request.max_tokens:
            choices["max_tokens"] = [{"max_output_tokens": request.max_tokens}, {}]
        if request.schema:
            choices["response_format"] = [
                {"text": {"format": {"type": "json_schema", **named_schema(request.schema)}}},
                {"instructions": f"{instructions}\n\n{schema_note(request.schema)}".lstrip()},
            ]
        return body, choices

    async def read(self, response: ClientResponse, request: Request) -> Reply:
        body = await (_final_response(response) if is_stream(response) else read_json(response))
        cut_off = is_response_cut_off(body)
        messages = tuple(from_output(body["output"]))
        if self.keeps_history:
            self.their_ids[request.conversation_id] = body["id"]
        return Reply(messages, usage_of(body.get("usage")), cut_off=cut_off)


def _items(message: Message) -> Iterator[Json]:
    if "_output" in message.metadata:
        yield from message.metadata["_output"]
    elif message.role == "tool":
        yield {"type": "function_call_output", "call_id": message.tool_call_id, "output": message.content}
    elif message.role != "system":
        if message.content or message.role == "user":
            phase = message.metadata.get("phase")
            marked = {"phase": phase} if message.role == "assistant" and phase in _PHASES else {}
            yield {"role": message.role, "content": message.content, **marked}
        for call in message.tool_calls:
            yield {
                "type": "function_call",
                "call_id": call.id,
                "name": call.name,
                "arguments": call.arguments,
            }


async def _final_response(response: ClientResponse) -> Json:
    items = []
    async for event in read_json_events(response):
        match event.get("type"):
            case "response.output_item.done":
                items.append(event["item"])
            case "response.completed" | "response.incomplete":
                return {**event["response"], "output": event["response"].get("output") or items}
            case "response.failed":
                raise failure_in_body(event["response"])
            case "error":
                raise failure_in_body(event)
    raise cut_short()
