"""Models of one family share their training, and so their blind spots."""

import re

# How the names in each family begin.
_FAMILIES = {
    "claude": "claude|anthropic|opus|sonnet|haiku",
    "command": "command-[ar]|cohere",
    "deepseek": "deepseek",
    "gemini": "gemini|(?:code)?gemma",
    "glm": "(?:chat)?glm",
    "gpt": "(?:chat)?gpt|codex|o[134](?![0-9])",
    "granite": "granite",
    "grok": "grok",
    "kimi": "kimi|moonshot",
    "llama": "(?:code|tiny)?llama",
    "minimax": "minimax",
    "mistral": "(?:mi|mini|magi|code|dev)stral|[mp]ixtral",
    "phi": "phi",
    "qwen": "(?:code)?qwen|qwq",
}


def family_of(name: str) -> str:
    """The family of a seat or a model. An unknown model is its own family."""
    untagged = re.sub(r":(?:latest|free|\d[\d.x]*b(?:-.*)?)$", "", name)  # As in "qwen3:8b".
    name = untagged.partition(":")[2] or untagged
    known = "|".join(f"(?P<{family}>{start})" for family, start in _FAMILIES.items())
    # The first word decides: "deepseek-r1-distill-llama" learnt its habits from DeepSeek.
    found = re.search(f"(?<![a-z0-9])(?:{known})(?![a-z])", name.rpartition("/")[2].lower())
    return found.lastgroup if found and found.lastgroup else name
