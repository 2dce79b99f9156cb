"""libfaketime 0.9.10 makes Python's own `time.sleep` fail with EINVAL."""

import select
import time

time.sleep = lambda seconds: select.select([], [], [], seconds) and None
