"""What a model's tokens cost: by the team's own file, or by the data that genai-prices comes with."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from turnproof.agents.protocol import Usage

_LISTED_CURRENCY = "USD"
#: Few enough tokens that no surcharge for a long request applies.
_PROBE = 1000


class Price(NamedTuple):
    """For one token of each kind."""

    input: float
    cached: float
    cache_write: float
    output: float
    reasoning: float
    #: The entry that it comes from.
    source: str

    def of(self, usage: Usage) -> float:
        fresh = max(0, usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens)
        return (
            fresh * self.input
            + usage.cached_tokens * self.cached
            + usage.cache_write_tokens * self.cache_write
            + max(0, usage.output_tokens - usage.reasoning_tokens) * self.output
            + usage.reasoning_tokens * self.reasoning
        )


@dataclass(frozen=True, slots=True)
class Prices:
    currency: str = _LISTED_CURRENCY
    #: The team's own, by a model's name or a glob, in lower case.
    own: Mapping[str, Price] = field(default_factory=dict)

    def find(self, model: str | None, endpoint: str | None) -> Price | None:
        """None when the price is unknown. The first call may take a tenth of a second."""
        name = (model or "").lower()
        matching = (price for pattern, price in self.own.items() if fnmatchcase(name, pattern))
        if price := self.own.get(name) or next(matching, None):
            return price
        return _listed(name, endpoint or "") if name and self.currency == _LISTED_CURRENCY else None


@cache
def _listed(model: str, endpoint: str) -> Price | None:
    """The price of the endpoint's vendor. Behind any other address, that of the model's maker."""
    import genai_prices
    from genai_prices.data_snapshot import get_snapshot

    url = re.sub(r"^[\w-]+:(?=https?://)", "", endpoint)
    hosts = (each.id for each in get_snapshot().providers if re.match(each.api_pattern, url))
    # As "litellm", the library reads the vendor from the model's name, such as openai/gpt-5 or gpt-5.
    vendor = next(hosts, "litellm")

    def cost(*kinds: str) -> genai_prices.types.PriceCalculation:
        usage = genai_prices.Usage(**{f"{kind}_tokens": _PROBE for kind in kinds})
        return genai_prices.calc_price(usage, model, provider_id=vendor)

    try:
        nothing = cost()
    except LookupError:
        return None

    # Asked once for each kind: asking for each turn would take longer than the rest of a replay.
    def rate(*kinds: str) -> float:
        return float(cost(*kinds).total_price - nothing.total_price) / _PROBE

    price = Price(
        rate("input"),
        rate("input", "cache_read"),
        rate("input", "cache_write"),
        rate("output"),
        rate("output", "output_reasoning"),
        f"{nothing.provider.id}/{nothing.model.id}",
    )
    return price if price.input or price.output else None


def read_prices(path: object) -> Prices:
    """`path` is the value of --prices."""
    if path is None:
        return Prices()
    from turnproof.money.price_file import read_price_file

    return read_price_file(str(path))
