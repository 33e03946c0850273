"""YandexGPT and the other models of Yandex AI Studio, through its OpenAI-compatible API."""

from turnproof.agents.openai_chat import OpenAIChat
from turnproof.errors import InputError

_IAM_TOKEN_PREFIX = "t1."


class Yandex(OpenAIChat):
    addresses = r"^[^/]+\.api\.cloud\.yandex\.net(/|$)(?!.*/responses$)"
    default_url = "https://llm.api.cloud.yandex.net/v1"
    options = (*OpenAIChat.options, "folder")

    def set_up(self) -> None:
        folder = self.connection.options.get("folder")
        if self.model and "://" in self.model:
            folder = folder or self.model.split("/")[2]
        elif self.model and folder:
            self.model = f"gpt://{folder}/{self.model}"
        else:
            raise InputError(
                "Yandex needs a model such as gpt://FOLDER/yandexgpt/latest, "
                "or a model's name and the option folder."
            )
        self.transport.set_header("OpenAI-Project", str(folder))
        if key := self.transport.key("YC_API_KEY", r"(llm|ai)\.api\.cloud\.yandex\.net"):
            scheme = "Bearer" if key.startswith(_IAM_TOKEN_PREFIX) else "Api-Key"
            self.transport.set_header("Authorization", f"{scheme} {key}")
