"""The kernels are compiled with 16 lanes on a processor with AVX-512, and with 8 on any other."""

import subprocess
import sys
from pathlib import Path

from llvmlite.binding import get_host_cpu_features

from neuroreel_engine.mlp.compiled.vectors import LANES

# Only the report of the processor's features changes. LLVM fits any vector to the real registers.
TESTS_WITH_THE_OTHER_WIDTH = f"""
import sys, pytest
from numba.core.registry import cpu_target
codegen = cpu_target.target_context.codegen()
*processor, _ = codegen.magic_tuple()
codegen.magic_tuple = lambda: (*processor, "{"-" if LANES == 16 else "+"}avx512f")
from neuroreel_engine.mlp.compiled.vectors import LANES
assert LANES == {24 - LANES}, LANES
files = [f"tests/engine/mlp/test_{{name}}.py" for name in ("trainer", "forward")]
sys.exit(pytest.main(["-q", "-p", "no:cacheprovider", *files]))
"""


def test_the_other_tests_use_the_widest_vectors_that_the_processor_has():
    assert (16 if get_host_cpu_features().get("avx512f") else 8) == LANES


def test_the_kernels_pass_their_tests_with_the_other_width():
    child = subprocess.run(
        [sys.executable, "-c", TESTS_WITH_THE_OTHER_WIDTH],
        cwd=Path(__file__).parents[3],
        capture_output=True,
        text=True,
        check=False,
    )
    assert child.returncode == 0, child.stdout + child.stderr
