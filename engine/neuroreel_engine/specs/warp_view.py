"""How a warp is shown, whichever network it comes from."""

from typing import Annotated, Literal

from pydantic import Field

from neuroreel_engine.specs.view import View


class WarpView(View):
    """How the pictures of a network look."""

    projection: Literal["auto", "aligned", "neighbors", "first_units", "3d"] = "auto"
    """How a wide layer is shown: on its principal axes, with each row near its nearest rows, by
    its first two units, or turning. `auto` takes the first of these unless it would mislead."""
    camera: Literal["fit", "fixed"] = "fit"
    """Follow the data and mark far outliers at the edge, or keep a window of ±1.5."""
    grid: Literal["lines", "dots", "polar", "none"] = "lines"
    """The grid that is carried through the layers with the data."""
    motion: Literal["smooth", "straight"] = "smooth"
    """Eased moves that turn and stretch space, or plain blends from one stage to the next."""
    frames_per_move: Annotated[int, Field(ge=1)] = 24
    """How many frames each move takes."""

    @property
    def dimensions(self) -> int:
        return 3 if self.projection == "3d" else 2
