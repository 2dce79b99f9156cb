"""How large a job may be."""

from pydantic import BaseModel, ConfigDict, Field

from neuroreel_engine.errors import InputError

MIB = 2**20


class Limits(BaseModel):
    """The largest size of each kind. A description completes the message "This asks for 12 …"."""

    model_config = ConfigDict(frozen=True)

    max_job_bytes: int = Field(default=2048 * MIB, description="bytes of working memory")

    max_unpacked_bytes: int = Field(default=1024 * MIB, description="unpacked bytes")
    max_picture_pixels: int = Field(default=100_000_000, description="pixels in a picture")

    max_rows: int = Field(default=1_000_000, description="rows")
    max_features: int = Field(default=4096, description="features")
    max_classes: int = Field(default=100, description="classes")
    max_name_length: int = Field(default=200, description="characters in a name")
    max_hidden_layers: int = Field(default=16, description="hidden layers")
    max_layer_width: int = Field(default=1024, description="units in a layer")
    max_steps: int = Field(default=10_000_000, description="steps")
    max_restarts: int = Field(default=100, description="restarts")
    max_recorded_layers: int = Field(default=32, description="layers in a layers file")
    max_recorded_units: int = Field(default=16_384, description="units in a recorded layer")

    max_frames: int = Field(default=5000, description="frames")
    max_side: int = Field(default=3840, description="pixels on a side")

    max_units: int = Field(default=2**20, description="units in a pattern")
    max_patterns: int = Field(default=100_000, description="stored patterns")
    max_pattern_cells: int = Field(default=2**28, description="patterns × units")
    max_storkey_units: int = Field(default=8192, description="units under Storkey's rule")
    max_cues: int = Field(default=100_000, description="cues")
    max_trials: int = Field(default=1000, description="trials")
    max_sweep_values: int = Field(default=1000, description="sweep values")
    max_sweep_points: int = Field(default=10_000, description="pairs of values in a sweep")

    def enforce(self, name: str, amount: int, pointer: str = "") -> None:
        """Refuse an amount above the limit called `name`."""
        limit = getattr(self, name)
        if amount > limit:
            raise InputError(
                f"This asks for {amount:,} {type(self).model_fields[name].description}; the limit "
                f"is {limit:,}. Ask for less, or raise NEUROREEL_{name.upper()}.",
                pointer,
            )
