"""The trainer is compiled with 16 lanes on a processor with AVX-512, and with 8 on any other."""

import os
import subprocess
import sys
from pathlib import Path

from llvmlite.binding import get_host_cpu_features

from neuroreel_engine.mlp.compiled.vectors import LANES

HAS_AVX512 = get_host_cpu_features().get("avx512f", False)
TRAINER_TESTS_WITH_EIGHT_LANES = """
import sys, pytest
from neuroreel_engine.mlp.compiled.vectors import LANES
assert LANES == 8, LANES
sys.exit(pytest.main(["-q", "-p", "no:cacheprovider", "tests/engine/mlp/test_trainer.py"]))
"""


def test_the_other_tests_use_the_widest_vectors_that_the_processor_has():
    assert (16 if HAS_AVX512 else 8) == LANES


def test_the_trainer_passes_its_tests_with_eight_lanes():
    # Numba chooses its processor once in a process. Haswell has AVX2, but not AVX-512.
    avx2_only = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""} if HAS_AVX512 else {}
    child = subprocess.run(
        [sys.executable, "-c", TRAINER_TESTS_WITH_EIGHT_LANES],
        cwd=Path(__file__).parents[3],
        env=os.environ | avx2_only,
        capture_output=True,
        text=True,
        check=False,
    )
    assert child.returncode == 0, child.stdout + child.stderr
