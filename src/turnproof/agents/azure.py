"""Azure OpenAI: chat completions under Azure's own paths and key header."""

from urllib.parse import quote

from turnproof.agents.openai_chat import OpenAIChat
from turnproof.agents.transport import with_path
from turnproof.errors import InputError

DEFAULT_API_VERSION = "2024-10-21"


class Azure(OpenAIChat):
    addresses = (
        r"^[^/]+\.(openai|cognitiveservices|services\.ai)\.azure\.com(/|$)(?!.*/(responses|messages)$)"
        r"|/openai/deployments/"
    )
    options = (*OpenAIChat.options, "api_version")

    def set_up(self) -> None:
        if key := self.transport.key():
            self.transport.set_header("api-key", key)
        url = self.transport.url
        version = self.connection.options.get("api_version") or url.query.get("api-version")
        versioned = {"api-version": str(version or DEFAULT_API_VERSION)}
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
