"""Say why a memory does badly, and what would do better."""

import numpy as np

from neuroreel_engine.hopfield.continuous.memory import ContinuousMemory
from neuroreel_engine.hopfield.continuous.pictures import PictureSet
from neuroreel_engine.hopfield.memory import Memory
from neuroreel_engine.hopfield.names import Outcome
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.hopfield.recall import Recalls, Report
from neuroreel_engine.hopfield.stability import MOST_COMPARED, Stability
from neuroreel_engine.hopfield.sweeps import Sweep
from neuroreel_engine.hopfield.theory import HEBB_CAPACITY
from neuroreel_engine.phrases import counted, percent
from neuroreel_engine.specs.hopfield.cues import NoisyCues
from neuroreel_engine.specs.hopfield.jobs import HopfieldSweep
from neuroreel_engine.specs.hopfield.results import AlikePair
from neuroreel_engine.specs.hopfield.settings import Dynamics

_EXPLANATIONS: dict[Outcome, str] = {
    "cycle": 'swung between two states, as "sync" updates can. With "async" every run settles.',
    "step_limit": 'had not settled by the last step. Raise "max_steps".',
    "other_pattern": "settled on another stored pattern.",
    "inverse": "settled on the negative of a stored pattern, which the weights hold just as well.",
    "blank": "ended blank, with every unit alike.",
    "mixture": "settled on a mixture: the majority vote of three stored patterns.",
    "spurious": "ended on a state that was never stored.",
}


def storage_notes(memory: Memory | ContinuousMemory, stability: Stability) -> list[str]:
    stable = stability.stable
    if isinstance(memory, ContinuousMemory):
        return [
            f"At β = {memory.beta:g}, an update blends {(~stable).sum():,} of "
            f'{counted(len(stable), "stored pattern")} with others. Raise "beta".'
        ] * (not stable.all())
    notes = _centering_notes(memory)
    if not stable.all():
        notes.append(
            f'Under "{memory.rule}" at threshold 0, an update changes {(~stable).sum():,} of '
            f"{counted(len(stable), 'stored pattern')}. {_cause(memory)}"
        )
    if stability.only_in_sync:
        notes.append(
            f'Under "{memory.rule}", "async" updates change {stability.only_in_sync:,} of '
            f'{counted(len(stable), "stored pattern")} that "sync" keeps. Only under "sync" does a '
            "unit vote for itself, which tells apart patterns that differ in a unit or two."
        )
    if stability.better_rule:
        notes.append(
            f'The rule "{stability.better_rule}" keeps {stability.better_count:,} of '
            f"{len(stable):,} stable."
        )
    return notes


def likeness_notes(patterns: PatternSet | PictureSet, alike: list[AlikePair]) -> list[str]:
    notes = []
    if alike:
        first, second = (patterns.labels[index] for index in alike[0].patterns)
        differing = alike[0].differing_units
        notes.append(
            f'"{first}" and "{second}" differ in only {differing:,} of {patterns.n_units:,} units, '
            "so a poor cue for one may recall the other."
            if differing
            else f'"{first}" and "{second}" are the same pattern.'
        )
    if patterns.count > MOST_COMPARED:
        notes.append(f"Only the first {MOST_COMPARED:,} patterns were compared for likeness.")
    return notes


def recall_notes(recalls: Recalls, stability: Stability | None) -> list[str]:
    memory, dynamics = recalls.memory, recalls.conditions.dynamics
    counts, report = recalls.outcomes.counts(), recalls.report()
    notes, advice = _failure_notes(report, _EXPLANATIONS), _sources_notes(report)
    if not notes:
        return advice + _centering_notes(memory)
    notes += advice
    if memory.damage:
        notes.append(f"Damage has set {percent(memory.damage)} of the weights to 0.")
    if dynamics.temperature:
        notes.append(
            "Above temperature 0 units keep flipping by chance. Lower it for exact recall."
        )
    if dynamics.threshold and "blank" in counts:
        notes.append(
            'A threshold beyond the fields blanks a state. "hopfield.sweep" finds the best.'
        )
    if not stability:
        return notes
    notes += storage_notes(memory, stability)
    plain = not (dynamics.temperature or dynamics.threshold)
    if plain and memory.rule != "exponential" and stability.stable.all() and "spurious" in counts:
        notes.append(
            "Every pattern is stable, but some cues lay outside their reach. The "
            'rule "exponential" goes to the nearest pattern from any cue.'
        )
    return notes


def continuous_notes(memory: ContinuousMemory, report: Report, own_cues: bool) -> list[str]:
    blend = f'ended on a blend of stored patterns, at β = {memory.beta:g}. Raise "beta" for one.'
    notes = _failure_notes(report, _EXPLANATIONS | {"mixture": blend})
    if "other_pattern" in report.outcomes.counts():
        if memory.similarity == "dot":
            notes.append('A painted or hidden part misleads "dot". Try the similarity "robust".')
        elif own_cues:
            notes.append('A darker or lighter cue misleads "robust". Try the similarity "dot".')
    return notes + _sources_notes(report)


def _failure_notes(report: Report, explanations: dict[Outcome, str]) -> list[str]:
    return [
        f"{count:,} of {counted(len(report.outcomes), 'cue')} {explanations[outcome]}"
        for outcome, count in report.outcomes.counts().items()
        if outcome in explanations
    ]


def _sources_notes(report: Report) -> list[str]:
    if report.has_answers and report.sources is None and report.outcomes.retrieved.any():
        return [
            'These cues have no known source, so ending on any stored pattern counts as "exact". '
            'See "nearest_label" for which one, or give the right ones in "cues.sources".'
        ]
    return []


def sweep_notes(spec: HopfieldSweep, sweep: Sweep) -> list[str]:
    plan, values, notes = sweep.plan, sweep.plan.values, []
    usual = NoisyCues().model_dump() | Dynamics().model_dump()
    fixed = plan.fixed._replace(beta=spec.beta or 0)
    for parameter in plan.over:
        if (given := getattr(fixed, parameter)) not in (0, usual.get(parameter)):
            notes.append(f"The swept values replace the {parameter} of {given:g}.")
    for rule, name in enumerate(sweep.rules):
        if not sweep.scores["retrieved"][rule].any():
            notes.append(f'"{name}" retrieved no cue, at any {" and ".join(plan.over)} tried.')
        if plan.has_best and len(values) > 2:
            best, wrong = values[sweep.best(rule)], sweep.scores["wrong"][rule, sweep.best(rule)]
            if wrong.any() and best in (values.min(), values.max()):
                notes.append(
                    f'"{name}" did best at the edge of the range, {best:g}. Try beyond it.'
                )
    return notes


def _centering_notes(memory: Memory) -> list[str]:
    if memory.rule == "centered_hebb" and memory.patterns.uniform:
        return ["Every unit is alike, so centering would erase them. They are not centered."]
    return []


def _cause(memory: Memory) -> str:
    patterns = memory.patterns
    load = patterns.count / patterns.n_units
    if memory.rule == "projection":
        return "They are so many, or so alike, that some unit is all that tells two apart."
    if memory.rule == "exponential":
        return "Some are outvoted by near copies."
    likeness = patterns.likeness(slice(200))
    pairs = np.abs(likeness[np.triu_indices(len(likeness), 1)]) / patterns.n_units
    if len(pairs) and pairs.mean() > 2 / np.sqrt(patterns.n_units):
        return f"This rule suits unrelated patterns, and these overlap by {pairs.mean():.0%}."
    if memory.rule in ("hebb", "centered_hebb") and load > HEBB_CAPACITY:
        return f"At {load:.3g} patterns a unit, they are past Hebb's capacity of {HEBB_CAPACITY}."
    return "The other patterns' crosstalk flips some of their units."
