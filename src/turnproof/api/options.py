"""The options of a replay, named as on the command line, and checked once for every interface."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from turnproof.agents.protocol import Limits
from turnproof.errors import InputError
from turnproof.replay.settings import Gate, GateName, History

_GATE, _LIMITS = Gate(), Limits()

Texts = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: (value,) if isinstance(value, str) else value)
]


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    #: An endpoint as text, or the agent's function itself.
    agent_endpoint: Any = None
    agent: Path | None = None
    protocol: str | None = None
    model: str | None = None
    api_key_env: str | None = None
    header: Texts = ()
    option: Texts = ()
    temperature: float | None = Field(default=None, ge=0)
    seed: int | None = None
    max_tokens: int | None = Field(default=None, gt=0)
    stream: bool | None = None
    keeps_history: bool | None = None

    system_prompt: Literal["recorded", "none"] | Path | None = None
    tools: Literal["visible", "hidden"] | None = None
    history: History = "recorded"

    concurrency: int = Field(default=_LIMITS.concurrency, ge=1, le=10_000)
    timeout: float = Field(default=_LIMITS.timeout, gt=0)
    retries: int = Field(default=_LIMITS.retries, ge=0)

    gate: GateName = _GATE.name
    meaning_threshold: float = Field(default=_GATE.meaning_threshold, gt=0, le=1)
    turn_threshold: float = Field(default=_GATE.turn_threshold, ge=0, le=1)
    dialog_threshold: float = Field(default=_GATE.dialog_threshold, ge=0, le=1)
    max_degraded: float = Field(default=_GATE.max_degraded, ge=0, le=100)
    confirm: int = Field(default=_GATE.confirm, ge=0)
    varies: Texts = ()
    embedding_model: str = _GATE.embedding_model
    no_cache: bool = False
    baseline: Path | None = None

    judge_endpoint: str | None = None
    judge_model: str | None = None
    judge_api_key_env: str | None = None

    format: str | None = None
    columns: str | None = None
    roles: str | None = None

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """An option that is None was not given."""
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            cause = "there is no such option" if first["type"] == "extra_forbidden" else first["msg"]
            raise InputError(f"Option {first['loc'][0]}: {cause}.") from None

    def limits(self) -> Limits:
        return Limits(self.concurrency, self.timeout, self.retries)

    def gate_settings(self) -> Gate:
        return Gate(
            name=self.gate,
            meaning_threshold=self.meaning_threshold,
            turn_threshold=self.turn_threshold,
            dialog_threshold=self.dialog_threshold,
            max_degraded=self.max_degraded,
            confirm=self.confirm,
            varies=self.varies,
            embedding_model=self.embedding_model,
            cache=not self.no_cache,
        )

    def files(self) -> list[Path]:
        return [path for path in (self.agent, self.system_prompt, self.baseline) if isinstance(path, Path)]
