"""Run the benchmark suites: `python -m benchmarks [suite ...]`."""

import argparse
import os
import platform
import subprocess
import sys

USUAL = [
    *("classic", "training", "digits", "comparisons", "layers", "pictures", "explorer", "memory"),
    *("photos", "tables", "interfaces", "service", "scale"),
]
# This one downloads models, so it runs only when it is named.
SUITES = [*USUAL, "pretrained"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="suite", help=f"any of {', '.join(SUITES)}")
    chosen = parser.parse_args().suites or USUAL
    if unknown := set(chosen) - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
    for suite in chosen:
        print(f"\n{suite}", flush=True)
        # A process each, so that one suite's threads and memory do not weigh on the next.
        program = f"from benchmarks.{suite} import run; run()"
        subprocess.run([sys.executable, "-c", program], check=True)


if __name__ == "__main__":
    main()
