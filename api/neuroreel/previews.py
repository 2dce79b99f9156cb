"""Artifacts as HTML, for notebooks and the contact sheet."""

from base64 import b64encode
from html import escape

# What a browser can show, with animations first.
PREVIEW_TYPES = ("image/gif", "image/webp", "video/mp4", "image/png", "image/svg+xml")
EXPLORER = "warp.html"


def linked_preview(name: str, media_type: str, url: str) -> str:
    """Return the element that shows the artifact at a URL."""
    url, name = escape(url), escape(name)
    if media_type.startswith("video/"):
        return f'<video src="{url}" title="{name}" controls loop muted playsinline></video>'
    # SVG goes in <img> too, where nothing in it can act on the page.
    return f'<img src="{url}" alt="{name}" loading="lazy">'


def embedded_preview(name: str, media_type: str, data: bytes) -> str:
    """Return an element that holds the artifact itself, so that a saved notebook keeps it."""
    return linked_preview(name, media_type, f"data:{media_type};base64,{b64encode(data).decode()}")


def embedded_explorer(document: bytes, picture: str = "") -> str:
    """Return `warp.html` in a frame that cannot reach the notebook, and then a picture's element.

    The frame hides a picture of the same warp. A viewer that removes frames shows the picture.
    """
    return (
        '<style>iframe.neuroreel + img[alt^="warp."] { display: none !important }</style>'
        f'<iframe class="neuroreel" title="{EXPLORER}" sandbox="allow-scripts" '
        'style="width: 100%; max-width: 760px; height: min(640px, 62vw + 270px); border: 0" '
        f'srcdoc="{escape(document.decode())}"></iframe>{picture}'
    )
