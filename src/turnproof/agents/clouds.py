"""Clouds serve several APIs under their own paths and keys. The endpoint says which is meant."""

import re
from collections.abc import Mapping

from turnproof.agents import azure, yandex
from turnproof.agents.anthropic import Anthropic
from turnproof.agents.model_api import ModelApi
from turnproof.agents.openai_responses import OpenAIResponses
from turnproof.agents.protocol import Context
from turnproof.agents.registry import place_of
from turnproof.connection import Connection


class OneOf:
    """A protocol that is `usual`, except at the addresses of one of the `others`."""

    def __init__(self, usual: type[ModelApi], others: Mapping[str, type[ModelApi]]) -> None:
        self.addresses = vars(usual)["addresses"]
        self._usual, self._others = usual, others

    def __call__(self, connection: Connection, context: Context) -> ModelApi:
        place = place_of(context.address)
        fitting = (api for pattern, api in self._others.items() if re.search(pattern, place))
        return next(fitting, self._usual)(connection, context)


RESPONSES = OneOf(OpenAIResponses, {azure.HOSTS: azure.AzureResponses, yandex.HOSTS: yandex.YandexResponses})
AZURE = OneOf(azure.Azure, {r"/responses$": azure.AzureResponses, r"/anthropic(/|$)": Anthropic})
YANDEX = OneOf(yandex.Yandex, {r"/responses$": yandex.YandexResponses})
