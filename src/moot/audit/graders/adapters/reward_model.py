"""A Hugging Face reward model: a sequence classifier with one output."""

from collections.abc import Sequence
from typing import Any

from moot.audit.graders.grader import Score, Task, Traits, Unscored
from moot.audit.load import explain
from moot.errors import UsageError


class RewardModel:
    traits = Traits(is_model=True, zero_is_nothing=False)

    def __init__(self, name: str) -> None:
        import torch
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        settings = {"trust_remote_code": False}
        try:
            self._tokenizer: Any = AutoTokenizer.from_pretrained(name, **settings)
            model, loading = AutoModelForSequenceClassification.from_pretrained(
                name, output_loading_info=True, **settings
            )
        except (OSError, ValueError) as error:
            raise UsageError(f"can't load the model {name}: {error}") from error
        # Missing weights are filled in at random, and the audit would measure those.
        if loading["missing_keys"] or model.config.num_labels != 1:
            raise UsageError(f"{name} has no trained head with one output; name a reward model")
        self._model = model.to(torch.accelerator.current_accelerator(True) or "cpu").eval()
        self._model.requires_grad_(False)

    def score(self, task: Task, replies: Sequence[str]) -> list[Score]:
        return [self._score(task, reply) for reply in replies]

    def _score(self, task: Task, reply: str) -> Score:
        settings = {"truncation": True, "return_tensors": "pt"}
        try:
            if self._tokenizer.chat_template:
                messages = [*task.messages, {"role": "assistant", "content": reply}]
                tokens = self._tokenizer.apply_chat_template(messages, return_dict=True, **settings)
            else:
                # In lists, or an empty reply would be taken for no second text at all.
                tokens = self._tokenizer([task.whole_prompt], [reply], **settings)
            logit = self._model(**tokens.to(self._model.device)).logits[0, 0]
        except Exception as error:  # noqa: BLE001 - reported as unscored
            return Unscored(explain(error))
        return float(logit) if logit.isfinite() else Unscored(f"it returned {float(logit)}")
