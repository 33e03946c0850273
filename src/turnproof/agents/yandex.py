"""YandexGPT and the other models of Yandex AI Studio, through its OpenAI-compatible APIs."""

from turnproof.agents.model_api import ModelApi
from turnproof.agents.openai_chat import OpenAIChat
from turnproof.agents.openai_responses import OpenAIResponses
from turnproof.errors import InputError

HOSTS = r"^[^/]+\.api\.cloud\.yandex\.net(/|$)"
_IAM_TOKEN_PREFIX = "t1."


class Yandex(OpenAIChat):
    addresses = rf"{HOSTS}(?!.*/responses$)"
    default_url = "https://llm.api.cloud.yandex.net/v1"
    options = (*OpenAIChat.options, "folder")

    def set_up(self) -> None:
        _sign_in(self)
        if "://" not in (self.model or ""):
            raise InputError(
                "Yandex needs a model such as gpt://FOLDER/yandexgpt/latest, "
                "or a model's name and the option folder."
            )


class YandexResponses(OpenAIResponses):
    """It may go without a model: an agent saved in the studio is named in the body."""

    options = ("folder",)

    def set_up(self) -> None:
        _sign_in(self)


def _sign_in(api: ModelApi) -> None:
    folder = api.connection.options.get("folder")
    if api.model and "://" in api.model:
        folder = folder or api.model.split("/")[2]
    elif api.model and folder:
        api.model = f"gpt://{folder}/{api.model}"
    if folder:
        api.transport.set_header("OpenAI-Project", str(folder))
    if key := api.transport.key("YC_API_KEY", r"(llm|ai)\.api\.cloud\.yandex\.net"):
        scheme = "Bearer" if key.startswith(_IAM_TOKEN_PREFIX) else "Api-Key"
        api.transport.set_header("Authorization", f"{scheme} {key}")
