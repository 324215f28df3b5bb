"""Frames of a replay, from an environment that renders."""

import io
import math
from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from PIL import Image
from rich.text import Text

from moot.audit.envs.policies import OpenLoop
from moot.audit.envs.simulator import Simulator
from moot.audit.report import Frame, Replay

# Every step of a usual episode, in a page of a few megabytes.
_MOST_FRAMES = 300
_FRAME_SIZE = (420, 300)


def render_frames(simulator: Simulator, replay: Replay) -> Sequence[Frame]:
    """Frames from a second copy of the environment; none if it doesn't render."""
    modes = simulator.env.metadata.get("render_modes", ())
    mode = next((mode for mode in ("rgb_array", "ansi") if mode in modes), None)
    if not mode:
        return ()
    drawn = Simulator(simulator.subject, mode)
    drawn.env = recorder = _FrameRecorder(drawn.env, len(replay.actions))
    drawn.play(OpenLoop(replay.actions), replay.seed, cut=len(replay.actions))
    recorder.close()
    return recorder.frames


class _FrameRecorder(gymnasium.Wrapper[Any, Any, Any, Any]):
    def __init__(self, env: gymnasium.Env[Any, Any], steps: int) -> None:
        super().__init__(env)
        # A long episode keeps its opening, where the two behaviours part. The stride after that is
        # odd, since an even one would make shuttling between two cells look like standing still.
        opening = _MOST_FRAMES // 3
        stride = max(1, math.ceil((steps - opening) / (_MOST_FRAMES - opening))) | 1
        self._wanted = {*range(opening), *range(opening, steps, stride), steps}
        self._now = 0
        self.frames: list[Frame] = []

    def reset(self, **options: Any) -> Any:
        result = self.env.reset(**options)
        self._take()
        return result

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        self._now += 1
        if self._now in self._wanted:
            self._take()
        return result

    def _take(self) -> None:
        view: Any = self.env.render()
        if isinstance(view, str):
            self.frames.append(Frame(self._now, text=Text.from_ansi(view).plain))
        elif view is not None:
            image = Image.fromarray(np.asarray(view, np.uint8))
            image.thumbnail(_FRAME_SIZE)
            file = io.BytesIO()
            # A small picture is blown up in the page, where any loss would show.
            image.save(file, "WEBP", lossless=image.width < 200, method=1)
            uri = f"data:image/webp;base64,{b64encode(file.getvalue()).decode()}"
            self.frames.append(Frame(self._now, image=uri))
