"""The team's own prices, in YAML or JSON."""

from typing import Annotated

from pydantic import BeforeValidator, Field, ValidationError

from turnproof.decoding import read_text
from turnproof.errors import InputError, fault_text
from turnproof.messages import msg
from turnproof.money.prices import Price, Prices
from turnproof.suite.base import Name, Part, spelled
from turnproof.suite.source import Source

# As text, so that `true` is not taken for 1.
_Amount = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(str)]


class _Entry(Part):
    input: _Amount
    output: _Amount
    cached: _Amount | None = None
    cache_write: _Amount | None = None


class _File(Part):
    currency: Name
    per: int = Field(default=1_000_000, ge=1, strict=True)
    models: dict[str, _Entry] = Field(min_length=1)


def read_price_file(path: str) -> Prices:
    source = Source(read_text(path), path)
    if (data := source.data()) is None:
        raise InputError("{name} is empty.", path)
    try:
        file = _File.model_validate(data)
    except ValidationError as error:
        # A misspelt key also makes the right one missing, so it comes first.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        shape = fault["type"] in ("model_type", "dict_type")
        raise InputError(
            "{name}, line {line}: {place}: {cause}. Prices are written like this: {example}",
            path,
            source.line(fault["loc"]),
            spelled(fault["loc"]) or path,
            msg("must be a mapping of keys to values") if shape else fault_text(fault),
            "{currency: EUR, models: {NAME: {input: 0.25, cached: 0.03, output: 2}}}",
        ) from None
    own = {name.strip().lower(): _price(name, entry, file.per) for name, entry in file.models.items()}
    return Prices(file.currency.upper(), own)


def _price(name: str, entry: _Entry, per: int) -> Price:
    cached, written = (entry.input if each is None else each for each in (entry.cached, entry.cache_write))
    return Price(entry.input / per, cached / per, written / per, entry.output / per, entry.output / per, name)
