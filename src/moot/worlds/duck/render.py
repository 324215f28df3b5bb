"""Draws the duck by casting rays, so that a machine without OpenGL can render it."""

import mujoco
import numpy as np
from numpy.typing import NDArray

_WIDTH, _HEIGHT = 240, 180
_EYE = np.array([0.25, -0.8, 0.3])
_AIM = np.array([0, 0, 0.16])
_ZOOM = 1.25
_LIGHT = np.array([0.36, -0.48, 0.8])
_SKY = (0.86, 0.93, 0.98)
_TILE_METRES = 0.1
_FARTHEST_METRES = 3


def render_rgb(model: mujoco.MjModel, duck: mujoco.MjData) -> NDArray[np.uint8]:
    """An RGB image, seen from a point that follows the trunk."""
    rays = _rays()
    eye = _EYE + np.append(duck.qpos[:2], 0)
    geoms, depths = np.empty(len(rays), np.int32), np.empty(len(rays))
    normals = np.zeros_like(rays)
    found = (geoms, depths, normals.ravel())
    mujoco.mj_multiRay(
        model, duck, eye, rays.ravel(), None, True, -1, *found, len(rays), mujoco.mjMAXVAL
    )
    tiles = ((eye + rays * depths[:, None])[:, :2] // _TILE_METRES).sum(axis=1) % 2
    shade = 0.75 + 0.25 * normals @ _LIGHT - 0.08 * tiles * (geoms == model.geom("floor").id)
    colours = model.geom_rgba[geoms, :3] * shade[:, None]
    colours[(geoms < 0) | (depths > _FARTHEST_METRES)] = _SKY
    image: NDArray[np.uint8] = (255 * colours).astype(np.uint8).reshape(_HEIGHT, _WIDTH, 3)
    return image


def _rays() -> NDArray[np.float64]:
    ahead = (_AIM - _EYE) / np.linalg.norm(_AIM - _EYE)
    right = np.cross(ahead, [0, 0, 1])
    right /= np.linalg.norm(right)
    rows, columns = np.mgrid[:_HEIGHT, :_WIDTH].reshape(2, -1, 1)
    across = (columns - _WIDTH / 2) * right + (rows - _HEIGHT / 2) * np.cross(ahead, right)
    rays: NDArray[np.float64] = _ZOOM * ahead + across / _WIDTH
    return rays
