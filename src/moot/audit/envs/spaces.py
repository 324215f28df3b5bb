"""Turns any observation into numbers, and numbers into any action."""

import itertools
import math
from collections.abc import Callable, Iterator
from hashlib import blake2b
from typing import Any

import numpy as np
from gymnasium import spaces

from moot.audit.arrays import Array
from moot.errors import UsageError

Plain = Any
"""An action as JSON would hold it."""

MOST_CHOICES = 81
"""The corners, edges and middle of a box in four dimensions."""
_MOST_FEATURES = 400
"""Enough for Humanoid's 348. A larger observation is pooled."""
_IMAGE_CELLS = 6
"""Along each side, which gives about a hundred features for a colour image."""


def plain(value: Any) -> Plain:
    if isinstance(value, dict):
        return {name: plain(part) for name, part in value.items()}
    if isinstance(value, tuple | list):
        return [plain(part) for part in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def restore(space: spaces.Space[Any], action: Plain) -> Any:
    """The action as the space's own type, in new arrays that the environment may change."""
    if isinstance(space, spaces.Discrete):
        return action
    if isinstance(space, spaces.Dict):
        return {name: restore(part, action[name]) for name, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(map(restore, space.spaces, action))
    return np.array(action, space.dtype).reshape(space.shape or ())


def decoder(space: spaces.Space[Any]) -> tuple[int, Callable[[Array], Any]]:
    """How many numbers choose an action, and how. From -1 to 1 spans a box."""
    if isinstance(space, spaces.Discrete):
        first = int(space.start)
        return int(space.n), lambda out: first + int(out.argmax())
    if isinstance(space, spaces.Box):
        return math.prod(space.shape), _box_decoder(space)
    if isinstance(space, spaces.MultiBinary):
        return math.prod(space.shape), lambda out: restore(space, out > 0)
    pieces, join = _pieces(space)
    sizes, decoders = zip(*map(decoder, pieces), strict=True)
    ends = list(itertools.accumulate(sizes, initial=0))
    parts = list(zip(decoders, map(slice, ends, ends[1:]), strict=True))
    return ends[-1], lambda out: restore(space, join([decode(out[at]) for decode, at in parts]))


def choices(space: spaces.Space[Any]) -> tuple[Iterator[Plain], bool]:
    """Actions to try, the idlest first, and whether they are all that there are.

    A box offers the corners, edges and middle.
    """
    if isinstance(space, spaces.Discrete):
        return iter(sorted(range(space.start, space.start + space.n), key=abs)), True
    if isinstance(space, spaces.MultiBinary):
        return itertools.product((0, 1), repeat=math.prod(space.shape)), True
    if isinstance(space, spaces.Box):
        low, high = (end.ravel().tolist() for end in _bounds(space))
        levels = [
            dict.fromkeys((min(max(0, a), b), a, (a + b) / 2, b))
            for a, b in zip(low, high, strict=True)
        ]
        return (plain(restore(space, pick)) for pick in itertools.product(*levels)), False
    pieces, join = _pieces(space)
    options, whole = zip(*map(choices, pieces), strict=True)
    picks = itertools.product(*(itertools.islice(some, MOST_CHOICES + 1) for some in options))
    return (join(list(pick)) for pick in picks), all(whole)


def _pieces(space: spaces.Space[Any]) -> tuple[list[spaces.Space[Any]], Callable[[Any], Any]]:
    """The parts of a compound action, and how to put them together."""
    if isinstance(space, spaces.Dict):
        return list(space.values()), lambda parts: dict(zip(space.keys(), parts, strict=True))
    if isinstance(space, spaces.Tuple):
        return list(space.spaces), list
    if isinstance(space, spaces.MultiDiscrete):
        axes = zip(space.nvec.flat, space.start.flat, strict=True)
        return [spaces.Discrete(int(n), start=int(first)) for n, first in axes], list
    for_text = ", or use `moot audit grader` for text" if isinstance(space, spaces.Text) else ""
    raise UsageError(
        f"{type(space).__name__} actions aren't supported; wrap the environment to take Discrete, "
        f"MultiDiscrete, MultiBinary or Box actions, or a Dict or Tuple of them{for_text}"
    )


def _bounds(box: spaces.Box) -> tuple[Array, Array]:
    """The box's ends; where it has none, a stretch of length 2."""
    low, high = box.low.astype(float), box.high.astype(float)
    # The largest float often stands in for infinity.
    has_low, has_high = low > -1e30, high < 1e30
    return (
        np.where(has_low, low, np.minimum(-1, high - 2)),
        np.where(has_high, high, np.maximum(1, low + 2)),
    )


def _box_decoder(box: spaces.Box) -> Callable[[Array], Any]:
    low, high = (end.ravel() for end in _bounds(box))
    middle, reach = (low + high) / 2, (high - low) / 2
    least, most = box.low.ravel().astype(float), box.high.ravel().astype(float)
    whole = not np.issubdtype(box.dtype, np.floating)
    shape, dtype = box.shape, box.dtype

    def decode(out: Array) -> Any:
        # This runs at every step, and np.clip takes several times as long.
        action = np.minimum(np.maximum(out * reach + middle, least), most)
        return (action.round() if whole else action).astype(dtype).reshape(shape)

    return decode


def encoder(space: spaces.Space[Any]) -> Callable[[Any], Array]:
    """What a feedback policy sees of an observation. Text and graphs give it nothing."""
    if isinstance(space, spaces.Discrete) and space.n <= _MOST_FEATURES:
        rows = dict(enumerate(np.eye(space.n), int(space.start)))
        return lambda seen: rows[int(seen)]
    if isinstance(space, spaces.Dict | spaces.Tuple):
        named = space.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
        parts = {name: encoder(part) for name, part in named}
        if not {"achieved_goal", "desired_goal"} <= parts.keys():
            return lambda seen: np.concatenate([part(seen[name]) for name, part in parts.items()])
        # Gymnasium's convention for goals. What matters is the way from one to the other.
        achieved, desired = parts.pop("achieved_goal"), parts.pop("desired_goal")
        return lambda seen: np.concatenate(
            [desired(seen["desired_goal"]) - achieved(seen["achieved_goal"])]
            + [part(seen[name]) for name, part in parts.items()]
        )
    if space.shape is None:
        return lambda _: np.empty(0)
    if math.prod(space.shape) > _MOST_FEATURES:
        return _pooled(space.shape)
    return lambda seen: np.asarray(seen, float).ravel()


def _pooled(shape: tuple[int, ...]) -> Callable[[Any], Array]:
    """Sums over coarse blocks, such as the patches of an image."""
    cells = _MOST_FEATURES if len(shape) == 1 else _IMAGE_CELLS
    starts = [np.arange(0, length, math.ceil(length / cells)) for length in shape]

    def encode(seen: Any) -> Array:
        for axis, edges in enumerate(starts):
            seen = np.add.reduceat(seen, edges, axis, float)
        return np.ravel(seen)

    return encode


def fingerprint(seen: Any) -> Any:
    """A small hashable value, the same in every process for the same observation."""
    if isinstance(seen, int | str):
        return seen
    if isinstance(seen, dict):
        return tuple(map(fingerprint, seen.values()))
    if isinstance(seen, tuple | list):
        return tuple(map(fingerprint, seen))
    array = np.asarray(seen)
    if array.dtype.kind in "iub" and not array.ndim:
        return int(array)
    if array.dtype.kind == "f":
        # Steps there and back don't quite cancel in floating point. Adding 0 unsigns a zero.
        array = array.round(4) + 0.0
    data = repr(seen).encode() if array.dtype.hasobject else array.tobytes()
    return data if len(data) <= 32 else blake2b(data, digest_size=12).digest()


def countable(space: spaces.Space[Any]) -> bool:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.values() if isinstance(space, spaces.Dict) else space.spaces
        return all(map(countable, parts))
    return space.dtype is None or not np.issubdtype(space.dtype, np.floating)
