"""No test that has this fixture can reach a program that it didn't put on PATH itself."""

import shutil
import sys

import pytest


@pytest.fixture(autouse=True)
def programs(tmp_path_factory, monkeypatch):
    """`programs(name, python_source)` installs a program."""
    folder = tmp_path_factory.mktemp("bin")
    (folder / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(folder))

    def install(name, source):
        path = folder / name
        path.write_text(f"#!{sys.executable} -IS\nimport json, os, sys\n{source}\n")
        path.chmod(0o755)
        return path

    return install
