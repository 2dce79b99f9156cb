"""A run that must compile says so, and one that need not is silent."""

import subprocess
import sys

from tests.service import environment

SCRIPT = """
import neuroreel
neuroreel.run({"kind": "hopfield.recall", "dynamics": {"update": "async"}, "outputs": []})
"""


def test_only_a_run_that_compiles_says_so(tmp_path):
    def errors():
        env = environment({"NUMBA_CACHE_DIR": str(tmp_path)})
        command = [sys.executable, "-c", SCRIPT]
        return subprocess.run(command, env=env, capture_output=True, text=True, check=True).stderr

    assert errors().count("is compiling") == 1
    assert errors() == ""
