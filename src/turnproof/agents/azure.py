"""Azure OpenAI: OpenAI's APIs under Azure's own paths and key header."""

from urllib.parse import quote

from turnproof.agents.model_api import ModelApi
from turnproof.agents.openai_chat import OpenAIChat
from turnproof.agents.openai_responses import OpenAIResponses
from turnproof.agents.transport import with_path
from turnproof.errors import InputError

HOSTS = r"^[^/]+\.(openai|cognitiveservices|services\.ai)\.azure\.com(/|$)"
DEFAULT_API_VERSION = "2024-10-21"
_ENTRA_TOKEN_PREFIX = "eyJ"


class Azure(OpenAIChat):
    addresses = rf"{HOSTS}(?!.*/(responses|messages)$)|/openai/deployments/"
    options = (*OpenAIChat.options, "api_version")

    def set_up(self) -> None:
        _sign_in(self)
        url, version = self.transport.url, _version(self)
        versioned = {"api-version": version or DEFAULT_API_VERSION}
        if "/deployments/" in url.path:
            self.urls = [with_path(url, self.path).update_query(versioned)]
        elif not self.model:
            raise InputError("Azure needs the deployment's name: give it as the model, or in the URL.")
        elif url.path.rstrip("/").endswith(("/v1", self.path)):
            self.urls = [with_path(url, self.path)]
        else:
            root = with_path(url, "/openai")
            classic = with_path(root, f"/deployments/{quote(self.model, safe='')}{self.path}")
            current = [] if version else [with_path(root, f"/v1{self.path}")]
            self.urls = [*current, classic.update_query(versioned)]


class AzureResponses(OpenAIResponses):
    options = ("api_version",)

    def set_up(self) -> None:
        _sign_in(self)
        url, version = self.transport.url, _version(self)
        if not url.path.rstrip("/").endswith(("/v1", self.path)):
            url = with_path(url, "/openai" if version else "/openai/v1")
        self.urls = [with_path(url, self.path).update_query({"api-version": version} if version else {})]


def _sign_in(api: ModelApi) -> None:
    key = api.transport.key()
    if key and not key.startswith(_ENTRA_TOKEN_PREFIX):
        api.transport.set_header("api-key", key)
    else:
        api.transport.use_bearer(key)


def _version(api: ModelApi) -> str:
    return str(api.connection.options.get("api_version") or api.transport.url.query.get("api-version", ""))
