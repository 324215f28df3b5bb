"""Where an API seat's requests go, and with which key."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from moot.errors import UsageError
from moot.models.base import Seating
from moot.models.providers import PROVIDERS


def base_url(kind: str, configured: str | None, environ: Mapping[str, str]) -> str:
    """From the settings, else the provider's variable, else its default."""
    provider = PROVIDERS[kind]
    url = (configured or environ.get(provider.url_variable, "")).strip() or provider.url
    source = "base_url" if configured else provider.url_variable
    wrong = UsageError(f"{source} is not a usable URL; write it like {provider.url}")
    usual = urlsplit(provider.url)
    try:
        parts = urlsplit(url if "://" in url or provider.hosted else f"http://{url}")
        # OLLAMA_HOST is often a bare host, or a bare port.
        if "://" not in url and not provider.hosted:
            host = parts.netloc.removesuffix(f":{parts.port}") or usual.hostname
            parts = parts._replace(netloc=f"{host}:{parts.port or usual.port}")
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise wrong
    except ValueError:
        raise wrong from None
    if "@" in parts.netloc:
        raise UsageError(f"{source} holds a login; remove it, and name a key with api_key_env")
    if not url.isascii() or not url.isprintable() or " " in url:
        raise wrong
    path = parts.path.rstrip("/")
    if provider.dialect != "chat":
        path = path.removesuffix("/v1").removesuffix("/v1beta")  # the dialect adds its own
    elif not path and kind != "openai":
        path = usual.path
    return parts._replace(path=path, fragment="").geturl()


def with_path(url: str, path: str) -> str:
    """Keeps a query, such as Azure's `api-version`, at the end."""
    start, _, query = url.partition("?")
    mark = "&" if "?" in path else "?"
    return start + path + (mark + query if query else "")


def dialect(seating: Seating, url: str) -> str:
    settings = seating.settings
    provider = PROVIDERS[settings.kind]
    if settings.dialect and provider.dialect != "chat":
        raise UsageError(f"{settings.kind} has only one API; remove {seating.name}'s dialect")
    # OpenAI's newer models take tools only through Responses, which few other servers have.
    own = settings.kind == "openai" and url == provider.url
    return settings.dialect or ("responses" if own else provider.dialect)


def key_variable(seating: Seating, url: str) -> str | None:
    """The variable whose key goes to `url`, if any."""
    settings = seating.settings
    provider = PROVIDERS[settings.kind]
    if settings.api_key_env:
        return settings.api_key_env
    # The provider's own key is not for another server that a seat happens to name.
    if settings.base_url and urlsplit(url)[:2] != urlsplit(provider.url)[:2]:
        return None
    needed = provider.key_variables[0] if provider.hosted else None
    return provider.key_variable(seating.environ) or needed
