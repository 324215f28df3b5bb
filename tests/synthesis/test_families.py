import pytest

from moot.synthesis.families import family_of


@pytest.mark.parametrize(
    ("family", "names"),
    [
        ("gpt", ["openai:gpt-5", "openai:o4-mini", "codex", "groq:openai/gpt-oss-120b"]),
        (
            "claude",
            ["claude", "openrouter:anthropic/claude-sonnet-4.5", "aws:us.anthropic.claude-v2:1"],
        ),
        ("gemini", ["gemini:gemini-2.5-pro", "ollama:gemma3:4b", "gemini"]),
        ("qwen", ["ollama:qwen3:8b", "qwen3:8b", "llamacpp:Qwen2.5-Coder", "vllm:Qwen/QwQ-32B"]),
        ("llama", ["ollama:llama3.3", "openrouter:meta-llama/llama-4-scout:free"]),
        ("deepseek", ["groq:deepseek-r1-distill-llama-70b"]),
        ("mistral", ["mistral:codestral-latest"]),
        ("x", ["openai:x", "ollama:x", "x"]),
        ("dolphin", ["ollama:dolphin", "ollama:dolphin:7b"]),
        ("philip", ["philip"]),
        ("model-1", ["openai:model-1"]),
    ],
)
def test_a_family_comes_from_the_models_name(family, names):
    assert {family_of(name) for name in names} == {family}
