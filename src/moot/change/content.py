"""Turns a file's bytes into the text that a diff numbers, and knows what is only data."""

import codecs
import re

from moot.change.limits import max_bytes
from moot.syntax import is_code

_MEDIA = """
    .7z .avif .bmp .bz2 .ckpt .gguf .gif .gz .h5 .ico .jpeg .jpg .mov .mp3 .mp4 .npy .npz .ogg
    .onnx .otf .parquet .pdf .png .psd .pt .safetensors .tar .tgz .tiff .ttf .wav .webm .webp
    .woff .woff2 .xz .zip
"""
_DATA = ".csv .tsv .jsonl .ndjson .geojson .log .txt .po .pot .svg .map .bin .dat .db .sqlite"
_COMPILED = (".class", ".dll", ".dylib", ".exe", ".jar", ".node", ".pyc", ".so", ".wasm", ".whl")
_PROGRAM_STARTS = (b"#!", b"\x7fELF", b"\0asm", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_NEVER_UTF8 = bytes([0xC0, 0xC1, *range(0xF5, 0xFE)])
_NARROW_TEXT = re.compile(rb"\A[ -~\n]{4}|[ -~]{3}\r?\n(?!\0)|[ -~]{4}\Z")
_WIDE_RUN = re.compile(rb"(?:\xff\xfe|\xfe\xff)?\0?((?:[\t\n\r -~]\0){2,}+)")


def is_media(path: str) -> bool:
    """Whether the name is that of a picture, sound, font, archive or the like: never text."""
    return path.lower().endswith(tuple(_MEDIA.split()))


def is_data(path: str) -> bool:
    """Whether the name is that of something that programs only read."""
    return is_media(path) or (path.lower().endswith(tuple(_DATA.split())) and not is_code(path))


def is_program(path: str, data: bytes = b"") -> bool:
    """Whether the name or the first bytes are those of source code or of compiled code."""
    return is_code(path) or path.lower().endswith(_COMPILED) or data.startswith(_PROGRAM_STARTS)


def text_of(path: str, data: bytes) -> str | None:
    """The text with LF line endings, or None if it is too large or truly binary.

    A byte that isn't UTF-8 is spelled out, so that two of them never look the same. Git calls a
    file binary for one NUL byte, but interpreters run it all the same.
    """
    if len(data) > max_bytes(path):
        return None
    if b"\0" in data:
        most_junk = 0.25 if is_code(path) or data.startswith(b"#!") else 0.01
        text = _decode_wide(data, most_junk)
        if text is None or text.count("\0") + 4 * text.count("\\x") > len(text) * most_junk:
            return None
    else:
        text = data.decode(errors="backslashreplace")
    return "\n".join(line.rstrip("\r") for line in text.split("\n")) if "\r" in text else text


def _decode_wide(data: bytes, most_junk: float) -> str | None:
    """UTF-16, with or without its mark, or mixed with UTF-8 as PowerShell's `>>` leaves it."""
    even, odd = data[::2].count(0), data[1::2].count(0)
    mostly_one_side = abs(odd - even) > len(data) / (16 if data.startswith(_MARKS) else 4)
    if mostly_one_side and not _NARROW_TEXT.search(data):
        codec = "utf-16" if data.startswith(_MARKS) else "utf-16-le" if odd > even else "utf-16-be"
        text = data.decode(codec, errors="backslashreplace")
        # Numbers of 16 bits look the same, but for their control characters.
        if not re.search(r"[\x01-\x08\x0e-\x1a]", text):
            return text
    # Decoding binary data is slow, and most has too much that is sure to be junk.
    invalid = len(data) - len(data.translate(None, _NEVER_UTF8))
    if data.count(b"\0\0\0") + invalid > len(data) * most_junk:
        return None
    return _WIDE_RUN.sub(lambda run: run[1][::2], data).decode(errors="backslashreplace")


def lines_of(text: str) -> list[str]:
    """The lines as git counts them: only LF ends one."""
    return text.removesuffix("\n").split("\n") if text else []
