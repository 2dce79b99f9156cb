"""`sweep.png`: exact recalls and wrong units, each against the swept parameter."""

from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.figures.memory.captions import RULE_NAMES, number
from neuroreel_engine.figures.memory.panels.heading import paint_facts, paint_heading
from neuroreel_engine.figures.memory.panels.sweep_chart import paint_sweep_chart
from neuroreel_engine.figures.memory.rendering import Rendering
from neuroreel_engine.figures.memory.sweep_data import (
    PARAMETERS,
    best_values,
    capacity_fact,
    rule_colors,
    sweep_curves,
)
from neuroreel_engine.hopfield.sweeps import Sweep


def sweep_figure(sweep: Sweep, rendering: Rendering) -> bytes:
    page, plan = rendering.page, sweep.plan
    names, colors = [RULE_NAMES[rule] for rule in sweep.rules], rule_colors(sweep, page.theme)
    for rule, index in enumerate(best_values(sweep)):
        names[rule] += f", best at θ = {number(plan.values[index])}"
    facts = [
        capacity_fact(sweep),
        f"mean of {plan.trials:,} trials" if plan.trials > 1 else "one trial",
        "bands span ± one standard deviation" if plan.trials > 1 else "",
    ]

    def paint(surface: Surface) -> None:
        legend = list(zip(names, colors, strict=True))
        line, body = paint_heading(surface, page, PARAMETERS[plan.parameter].title, legend)
        paint_facts(surface, page, line, facts)
        split = body.columns if body.width >= body.height else body.rows
        first, second = split(1, 1, gap=page.gap * 1.5)
        paint_sweep_chart(surface, page, first, sweep_curves(sweep, "exact"), colors)
        paint_sweep_chart(surface, page, second, sweep_curves(sweep, "wrong"), colors)

    return page.figure(rendering.format, paint, colors)
