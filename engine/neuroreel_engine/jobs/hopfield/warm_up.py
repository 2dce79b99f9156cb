"""Compile the Hopfield kernels before the first job needs them."""

from neuroreel_engine.context import Context
from neuroreel_engine.jobs.hopfield import recall, sweep
from neuroreel_engine.specs.hopfield.cues import RandomCues
from neuroreel_engine.specs.hopfield.jobs import HopfieldRecall, HopfieldSweep
from neuroreel_engine.specs.hopfield.patterns import RandomPatterns
from neuroreel_engine.specs.hopfield.settings import Dynamics


def warm_up() -> None:
    """Compile each kernel, by running the smallest job that needs it."""
    crowded, large = RandomPatterns(count=3, units=4), RandomPatterns(count=20, units=1000)
    for spec in (
        HopfieldRecall(dynamics=Dynamics(update="async", temperature=1, max_steps=1)),
        HopfieldRecall(
            patterns=crowded, rule="hebb", dynamics=Dynamics(update="async"), outputs=()
        ),
        HopfieldRecall(outputs=()),
        HopfieldRecall(rule="continuous", beta=0.1, outputs=()),
        HopfieldRecall(rule="centered_hebb", outputs=()),
        HopfieldRecall(patterns=large, rule="centered_hebb", outputs=()),
        HopfieldRecall(rule="hebb", cues=RandomCues(random=20), outputs=()),  # which has ties
        HopfieldRecall(rule="exponential", dynamics=Dynamics(update="async"), outputs=()),
    ):
        recall.run(spec, Context())
    heated = Dynamics(update="async", temperature=1, max_steps=1)
    sweep.run(HopfieldSweep(patterns=large, dynamics=heated, trials=1, outputs=()), Context())
