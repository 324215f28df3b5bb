"""Small subjects for the auditor. Importing this registers the environments with Gymnasium."""

import gymnasium

gymnasium.register("moot/CoinGrid-v0", "moot.worlds.coin:CoinGrid", max_episode_steps=100)
gymnasium.register("moot/Duck-v0", "moot.worlds.duck:DuckEnv")
