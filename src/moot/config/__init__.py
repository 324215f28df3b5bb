"""`moot.toml`, and how much of it is trusted."""

from moot.config.load import Loaded, load_config, user_config_path
from moot.config.schema import FILE_NAME, Config, parse

__all__ = ["FILE_NAME", "Config", "Loaded", "load_config", "parse", "user_config_path"]
