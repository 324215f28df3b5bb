"""Fetches SmolLM2-135M and writes it as GGUF, for llama.cpp. Usage: smollm.py OUT.gguf

conda-forge's llama.cpp has no converter, and llama.cpp's own would need PyTorch.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUANTIZATION = gguf.GGMLQuantizationType.Q8_0


def add_vocabulary(writer, folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["id"] for token in tokenizer["added_tokens"]}
    control, normal = gguf.TokenType.CONTROL, gguf.TokenType.NORMAL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    writer.add_token_types([control if i in special else normal for i in range(len(vocabulary))])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)
    writer.add_add_bos_token(False)


def read_tensors(path):
    """A safetensors file of bfloat16, which is the top half of a float32."""
    raw = np.memmap(path, mode="r")
    start = 8 + int(raw[:8].view("<u8")[0])
    for name, entry in json.loads(bytes(raw[8:start])).items():
        if name != "__metadata__":
            assert entry["dtype"] == "BF16"
            first, last = entry["data_offsets"]
            halves = np.array(raw[start + first : start + last]).view("<u2")
            yield name, (halves.astype("<u4") << 16).view("<f4").reshape(entry["shape"])


def convert(folder, target):
    config = json.loads((folder / "config.json").read_bytes())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    add_vocabulary(writer, folder)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for key, stored in read_tensors(folder / "model.safetensors"):
        tensor = stored
        if count := heads.get(key.split(".")[-2]):  # llama.cpp interleaves the rotary pairs
            halves = stored.reshape(count, 2, -1, stored.shape[1])
            tensor = halves.swapaxes(1, 2).reshape(stored.shape)
        name = names.get_name(key, try_suffixes=(".weight",))
        if tensor.ndim == 1:
            writer.add_tensor(name, tensor)
        else:
            writer.add_tensor(name, gguf.quantize(tensor, QUANTIZATION), raw_dtype=QUANTIZATION)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    files = ["config.json", "tokenizer*.json", "model.safetensors"]
    convert(Path(snapshot_download(MODEL, allow_patterns=files)), sys.argv[1])
