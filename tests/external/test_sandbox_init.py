"""`moot init` tries the `[run]` table that it proposes."""

import pytest

from moot.config import load_config

INIT = ("init", "--yes", "-m", "vllm:m")


@pytest.mark.parametrize(("script", "test"), [("true", "npm test"), ("no-such-runner", None)])
def test_the_test_command_is_set_only_if_it_works(cli, repo, script, test):
    repo.commit({"package.json": f'{{"scripts": {{"test": "{script}"}}}}'})
    result = cli(*INIT, "--repo")
    assert load_config(repo.root).config.run.test == test
    assert ("It passes" if test else "no-such-runner: not found") in result.out


def test_the_table_never_goes_into_the_users_own_file(cli, repo):
    repo.commit({"package.json": '{"scripts": {"test": "true"}}'})
    assert 'moot trust`:\n\n[run]\ntest = "npm test"\n' in cli(*INIT).out
    assert load_config(repo.root).config.run is None
    assert not (repo.root / "moot.toml").exists()
