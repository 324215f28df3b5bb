"""What a seat costs and how much it can read: from its settings, or else the bundled price list."""

from typing import TYPE_CHECKING

from msgspec import Struct

from moot.models.base import Model, Usage
from moot.models.providers import PROVIDERS, Provider
from moot.models.settings import SeatSettings

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

ASSUMED_WINDOW = 32_000
"""Of a model that neither the price list nor the settings know. Few current ones have less."""
# The list prices this alias as a retired model. It means one of two newer ones: we take the
# higher price, and the smaller window.
_PRICED_AS = {"mistral-large-latest": "mistral-large-4"}
_SIZED_AS = {"mistral-large-latest": "mistral-large-2512"}


class FlatPrice(Struct, frozen=True):
    """From a seat's settings, in US dollars for a million tokens."""

    input_price: float
    output_price: float

    @property
    def free(self) -> bool:
        return not (self.input_price or self.output_price)

    def cost(self, usage: Usage) -> float:
        spent = usage.input_tokens * self.input_price + usage.output_tokens * self.output_price
        return spent / 1e6


class ListPrice(Struct, frozen=True):
    provider: str | None
    """None for whoever made the model."""
    model: str

    @property
    def free(self) -> bool:
        return not self.cost(Usage(input_tokens=1, output_tokens=1))

    def cost(self, usage: Usage) -> float:
        """For one call: list prices may rise with the size of a prompt."""
        return float(self.look_up(usage).total_price)

    def look_up(self, usage: Usage) -> "PriceCalculation":
        import genai_prices

        read = min(usage.cached_tokens, usage.input_tokens)
        tokens = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            cache_read_tokens=read,
            cache_write_tokens=min(usage.cache_write_tokens, usage.input_tokens - read),
            output_tokens=usage.output_tokens,
        )
        return genai_prices.calc_price(tokens, self.model, provider_id=self.provider)


Price = FlatPrice | ListPrice


def price_of(model: Model) -> Price | None:
    """None if the price is unknown."""
    settings = model.settings
    if settings.input_price is not None and settings.output_price is not None:
        return FlatPrice(settings.input_price, settings.output_price)
    if not (provider := _vendor(settings)):
        return None
    price = ListPrice(provider.price_list, _PRICED_AS.get(settings.model_name, settings.model_name))
    # The list also has entries without token prices, which must not pass for free.
    known = _find(price) and (not price.free or settings.model_name.endswith(":free"))
    return price if known else None


def window_of(model: Model, enough: int | None = None) -> int | None:
    """The tokens that prompt and reply share; None if unknown.

    With `enough`, a lower bound of at least that may be given, which spares loading the list.
    """
    settings = model.settings
    if settings.window or not (provider := _vendor(settings)):
        return settings.window
    # The few smaller models refuse the usual reply limit, so their seats set a low one.
    least = min(provider.window or ASSUMED_WINDOW, 4 * (settings.max_output_tokens or 0))
    if enough is not None and enough <= least:
        return least
    name = _SIZED_AS.get(settings.model_name, settings.model_name)
    entries = [ListPrice(provider.price_list, name)]
    if settings.kind == "openrouter":  # half of whose entries have no window
        entries.append(ListPrice(None, name.partition("/")[2].partition(":")[0]))
    windows = (found.model.context_window for entry in entries if (found := _find(entry)))
    return next(filter(None, windows), provider.window)


def _vendor(settings: SeatSettings) -> Provider | None:
    """The provider, if it is a hosted one and the seat calls its own address."""
    provider = PROVIDERS.get(settings.kind)
    return provider if provider and provider.hosted and settings.base_url == provider.url else None


def _find(price: ListPrice) -> "PriceCalculation | None":
    try:
        return price.look_up(Usage())
    except LookupError:
        return None
