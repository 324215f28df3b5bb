"""A MuJoCo biped with a weighted reward: an analogue of the Open Duck experiment."""

from moot.worlds.duck.env import DuckEnv

__all__ = ["DuckEnv"]
