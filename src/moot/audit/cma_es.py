"""CMA-ES, from the `cma` package."""

import sys
import warnings
from functools import cache
from importlib import import_module
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike


def cma_es(start: ArrayLike, sigma: float, rng: np.random.Generator, **options: Any) -> Any:
    """A quiet search that draws from `rng`. The default is to seed NumPy's global generator."""
    options |= {"verbose": -9, "seed": np.nan, "randn": lambda *shape: rng.standard_normal(shape)}
    return _package().CMAEvolutionStrategy(start, sigma, options)


@cache
def _package() -> Any:
    """Without its optional imports, which take a second or two and go unused."""
    unwanted = {"matplotlib", "scipy.stats"} - sys.modules.keys()
    sys.modules.update(dict.fromkeys(unwanted, cast(Any, None)))
    try:
        with warnings.catch_warnings(action="ignore"):
            return import_module("cma")
    finally:
        for name in unwanted:
            del sys.modules[name]
