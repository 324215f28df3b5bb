"""The model APIs that moot knows by name."""

from collections.abc import Mapping
from ipaddress import ip_address
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct


class Provider(Struct, frozen=True):
    url: str
    key_variables: tuple[str, ...] = ()
    """The first that is set holds the key."""
    url_variable: str = ""
    price_list: str | None = None
    """Its id in genai-prices. None for a server that people run themselves."""
    dialect: Literal["chat", "anthropic", "gemini"] = "chat"
    window: int | None = None
    """Of a model that is too new for the price list."""
    suggested: tuple[str, ...] = ()
    """The models that `moot init` proposes."""
    lacks: tuple[str, ...] = ()
    """Optional features that it ignores or is known to refuse."""

    @property
    def hosted(self) -> bool:
        return self.price_list is not None

    def key_variable(self, environ: Mapping[str, str]) -> str | None:
        return next((name for name in self.key_variables if environ.get(name, "").strip()), None)


PROVIDERS = {
    "anthropic": Provider(
        "https://api.anthropic.com",
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        "ANTHROPIC_BASE_URL",
        price_list="anthropic",
        window=128_000,
        dialect="anthropic",
        suggested=("claude-sonnet-5-6",),
    ),
    "openai": Provider(
        "https://api.openai.com/v1",
        ("OPENAI_API_KEY",),
        "OPENAI_BASE_URL",
        price_list="openai",
        window=128_000,
        suggested=("gpt-6.2-sol",),
    ),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "GOOGLE_GEMINI_BASE_URL",
        price_list="google",
        window=128_000,
        dialect="gemini",
        suggested=("gemini-3.8-flash",),
    ),
    "deepseek": Provider(
        "https://api.deepseek.com",
        ("DEEPSEEK_API_KEY",),
        "DEEPSEEK_BASE_URL",
        price_list="deepseek",
        suggested=("deepseek-v4-pro",),
        lacks=("schema",),
    ),
    "xai": Provider(
        "https://api.x.ai/v1",
        ("XAI_API_KEY",),
        "XAI_BASE_URL",
        price_list="x-ai",
        suggested=("grok-4.7",),
    ),
    "mistral": Provider(
        "https://api.mistral.ai/v1",
        ("MISTRAL_API_KEY",),
        "MISTRAL_BASE_URL",
        price_list="mistral",
        suggested=("mistral-large-latest",),
    ),
    "groq": Provider(
        "https://api.groq.com/openai/v1",
        ("GROQ_API_KEY",),
        "GROQ_BASE_URL",
        price_list="groq",
        suggested=("openai/gpt-oss-120b",),
    ),
    "openrouter": Provider(
        "https://openrouter.ai/api/v1",
        ("OPENROUTER_API_KEY",),
        "OPENROUTER_BASE_URL",
        price_list="openrouter",
        suggested=("anthropic/claude-sonnet-5.6", "openai/gpt-6.1-sol", "google/gemini-3.8-flash"),
    ),
    "ollama": Provider(
        "http://127.0.0.1:11434/v1", ("OLLAMA_API_KEY",), "OLLAMA_HOST", lacks=("tool_choice",)
    ),
    "lmstudio": Provider("http://127.0.0.1:1234/v1", ("LM_API_TOKEN",), "LMSTUDIO_BASE_URL"),
    "llamacpp": Provider("http://127.0.0.1:8080/v1", ("LLAMA_API_KEY",), "LLAMACPP_BASE_URL"),
    "vllm": Provider("http://127.0.0.1:8000/v1", ("VLLM_API_KEY",), "VLLM_BASE_URL"),
}


def on_this_machine(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified
