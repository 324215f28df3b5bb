"""examples/proof, in the real sandbox."""

import os
import subprocess
import sys
from pathlib import Path

RUN = Path(__file__).parents[2] / "examples/proof/run.sh"


def test_the_example_blocks_on_a_proof(tmp_path):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
    env = {"PATH": path, "HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path)}
    done = subprocess.run([RUN], env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 1, done.stderr
    assert "Proved, so raised from medium" in done.stdout
    assert "Before: passes\n      2000\n    Now: fails with exit 1\n      2495\n" in done.stdout
