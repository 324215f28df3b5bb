"""What a seat costs and how much it can read: from its settings, or else the bundled price list."""

from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from moot.models.base import Model, Usage
from moot.models.providers import PROVIDERS, Provider
from moot.models.settings import SeatSettings

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

ASSUMED_WINDOW = 32_000
"""Of a model that neither the price list nor the settings know."""


class Price(Protocol):
    @property
    def free(self) -> bool: ...

    def cost(self, usage: Usage) -> float:
        """In US dollars, for one call: list prices may rise with the size of a prompt."""


class FlatPrice(Struct, frozen=True):
    input_price: float
    output_price: float

    @property
    def free(self) -> bool:
        return not (self.input_price or self.output_price)

    def cost(self, usage: Usage) -> float:
        spent = usage.input_tokens * self.input_price + usage.output_tokens * self.output_price
        return spent / 1e6


class ListPrice(Struct, frozen=True):
    provider: str
    model: str

    @property
    def free(self) -> bool:
        return not self.cost(Usage(input_tokens=1, output_tokens=1))

    def cost(self, usage: Usage) -> float:
        return float(self.look_up(usage).total_price)

    def look_up(self, usage: Usage) -> "PriceCalculation":
        import genai_prices

        tokens = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            cache_read_tokens=min(usage.cached_tokens, usage.input_tokens),
            output_tokens=usage.output_tokens,
        )
        return genai_prices.calc_price(tokens, self.model, provider_id=self.provider)


def price_of(reviewer: Model) -> Price | None:
    """None if the price is unknown."""
    settings = reviewer.settings
    if settings.input_price is not None and settings.output_price is not None:
        return FlatPrice(settings.input_price, settings.output_price)
    price = _listed(settings)
    # The list also has entries without token prices, which must not pass for free.
    if price and (not price.free or settings.model_name.endswith(":free")):
        return price
    return None


def window_of(reviewer: Model) -> int | None:
    """The tokens that prompt and reply share; None if unknown."""
    settings = reviewer.settings
    if settings.window or not (provider := _vendor(settings)):
        return settings.window
    price = _listed(settings)
    return (price.look_up(Usage()).model.context_window if price else None) or provider.window


def _vendor(settings: SeatSettings) -> Provider | None:
    """The provider, if the seat calls its own address."""
    provider = PROVIDERS.get(settings.kind)
    return provider if provider and settings.base_url == provider.url else None


def _listed(settings: SeatSettings) -> ListPrice | None:
    provider = _vendor(settings)
    if not (provider and provider.price_list):
        return None
    price = ListPrice(provider.price_list, settings.model_name)
    try:
        price.look_up(Usage())
    except LookupError:
        return None
    return price
