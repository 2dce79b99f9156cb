"""Arrays of numbers as short text. `assets/unpack.js` reads them."""

import zlib
from base64 import b64encode
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def packed(values: ArrayLike, step: float = 1) -> dict[str, Any]:
    """Round an array (n,) or (n, columns) to multiples of `step`, and compress it.

    The differences down each column are small, so their high bytes are mostly the same.
    Those are stored side by side, where deflate makes almost nothing of them.
    """
    whole = np.rint(np.asarray(values, float) / step).astype("<i4").T.ravel()
    changes = np.diff(whole, prepend=np.int32(0))
    unsigned = (changes << 1) ^ (changes >> 31)  # 0, -1, 1, -2 become 0, 1, 2, 3.
    planes = unsigned.astype("<i4").view(np.uint8).reshape(-1, 4).T
    return {"step": step, "deflated": b64encode(zlib.compress(planes.tobytes(), 4)).decode()}
