"""How to reach an agent or a model. The agent under test, the simulator and the arbiter each have one."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from turnproof.confidential import HIDDEN, url_with_replaced


def public_url(url: str) -> str:
    """A URL as reports and errors show it."""
    return url_with_replaced(url, lambda _: HIDDEN).replace(f"{HIDDEN}@", "", 1)


class Connection(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    #: An http(s) URL, `python:module:callable` or `demo:v1`.
    endpoint: str
    #: A name in the `turnproof.protocols` registry. By default it follows from the endpoint.
    protocol: str | None = None
    model: str | None = None
    api_key_env: str | None = None
    #: None leaves the choice to the caller: replay freezes the agent, a simulated user varies.
    temperature: float | None = Field(default=None, ge=0)
    seed: int | None = None
    max_tokens: int | None = Field(default=None, gt=0)
    stream: bool = False
    #: The agent remembers a conversation by its id, so it gets only the new messages, in order.
    keeps_history: bool = False
    #: `${NAME}` in a value stands for that environment variable.
    headers: dict[str, str] = Field(default_factory=dict)
    #: Settings that only one protocol knows.
    options: dict[str, Any] = Field(default_factory=dict)
