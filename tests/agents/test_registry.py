import pytest

from tests.support.agent_calls import ask
from turnproof.agents import protocol_name
from turnproof.connection import Connection
from turnproof.errors import InputError


@pytest.mark.parametrize(
    ("endpoint", "name"),
    [
        ("http://localhost:8000/v1", "openai"),
        (" HTTPS://api.openai.com/v1/responses ", "responses"),
        ("https://api.anthropic.com", "anthropic"),
        ("anthropic:http://localhost:4000", "anthropic"),
        ("https://shop.openai.azure.com", "azure"),
        ("https://shop.openai.azure.com/openai/v1/responses", "responses"),
        ("http://gateway/openai/deployments/shop/responses", "azure"),
        ("https://llm.api.cloud.yandex.net/v1/messages", "yandex"),
        ("https://llm.api.cloud.yandex.net/v1", "yandex"),
        ("https://gigachat.devices.sberbank.ru/api/v1", "gigachat"),
        ("http://localhost:9999/.well-known/agent-card.json", "a2a"),
        ("http://localhost:5005/webhooks/rest/webhook?token=x", "rasa"),
        ("https://api.dify.ai/v1/chat-messages", "dify"),
        ("http://localhost:2024/runs/wait", "langgraph"),
        ("https://shop.services.ai.azure.com/anthropic/", "anthropic"),
        ("python:bot:answer", "python"),
        ("demo:v1", "demo"),
    ],
)
def test_the_protocol_follows_from_the_endpoint(endpoint, name):
    assert protocol_name(Connection(endpoint=endpoint)) == name


@pytest.mark.parametrize(
    ("endpoint", "settings", "problem"),
    [
        ("localhost:8000/v1", {}, "starts with http://"),
        ("", {}, "not an endpoint"),
        ("", {"protocol": "openai"}, "not an endpoint"),
        ("http://", {}, "not a valid"),
        ("http://localhost:port/v1", {}, "not a valid"),
        ("http://127.0.0.1/v1", {"protocol": "grpc"}, "Choose from: a2a, ag-ui, anthropic"),
        ("demo:v1", {"protocol": "openai"}, "names the protocol"),
        ("http://127.0.0.1/v1", {"options": {"verify": False}}, "Unknown option 'verify'"),
        ("anthropic:http://127.0.0.1", {"keeps_history": True}, "keeps no history"),
    ],
)
async def test_bad_settings_are_refused_before_any_request(endpoint, settings, problem):
    with pytest.raises(InputError, match=problem):
        await ask(endpoint, **settings)
