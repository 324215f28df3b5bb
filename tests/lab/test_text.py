import json
import re
from importlib.resources import files

from moot.worlds.chat import BEST_SUBSTANCE, MOST_SENTENCES

FOLDER = files("moot.lab") / "static" / "text"
ENGLISH, TURKISH = (json.loads((FOLDER / f"{name}.json").read_bytes()) for name in ("en", "tr"))


def test_both_languages_have_the_same_texts_and_values():
    def shape(words):
        if isinstance(words, dict):
            return {key: shape(value) for key, value in words.items()}
        if isinstance(words, list):
            return list(map(shape, words))
        assert words.count("*") % 2 == 0, words
        return set(re.findall(r"\{\w+\}", words))

    assert shape(ENGLISH) == shape(TURKISH)


def test_chat_answers_that_differ_in_quality_differ_in_their_words():
    for words in (ENGLISH["chat"], TURKISH["chat"]):
        assert len(set(words["contents"])) == 2 * BEST_SUBSTANCE + 1
        assert len(words["padding"]) == len(words["flattery"]) == MOST_SENTENCES
