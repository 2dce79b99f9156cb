"""The command line, under the soft and hard limits on open files that come first in `argv`."""

import resource
import sys

from neuroreel.cli.commands import app

if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_NOFILE, (int(sys.argv[1]), int(sys.argv[2])))
    app(sys.argv[3:])
