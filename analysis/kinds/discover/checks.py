"""Whether the tracks, the options and any saved model fit each other."""

import numpy as np
import polars as pl

from analysis.engine.inputs import Inputs
from analysis.engine.work import Work
from analysis.kinds.discover import Params
from analysis.kinds.discover.model_file import Binarising, ModelFile
from analysis.kinds.discover.samples import Panel, check_complete, matched, panel_of, with_controls
from analysis.methods.sample_fields import CONTROL_MARKS, plain_mark
from analysis.text import words
from attributes.errors import InputError, listed
from attributes.layout import BinCost

FARTHEST_ODDS = 10


def binarising_of(saved: ModelFile | None, params: Params, notes: list[str]) -> Binarising:
    """What the user chose; or else what the model was learned with; or else the defaults."""
    learned = saved.binarising if saved else None
    if learned and params.bin_size not in (None, learned.bin_size):
        raise InputError(
            f"bin_size: this model was learned from bins of {words.bases(learned.bin_size)}. Leave this out."
        )
    if saved and not (learned or params.bin_size):
        notes.append("ChromHMM's model files do not state their bin size, so its usual 200 bp was taken.")
    chosen = params.model_dump(include=set(Binarising.model_fields), exclude_none=True)
    return (learned or Binarising(background="auto")).model_copy(update=chosen)


def checked_panel(saved: ModelFile | None, params: Params, bin_size: int, inputs: Inputs, work: Work) -> Panel:
    tracks = inputs.many(params.tracks)
    panel = panel_of(tracks, [inputs.origins[track.name].name for track in tracks], work.notes)
    modelled = params.controls_as_marks or bool(saved and set(map(plain_mark, saved.marks)) & set(CONTROL_MARKS))
    panel = with_controls(panel, not modelled, work.notes)
    states = len(saved.parameters.start) if saved else params.states
    if saved:
        panel = matched(panel, saved.marks)
        if params.states not in (None, states):
            raise InputError(f"states: the model in trained has {states} states. Leave this out.")
    if params.state_names and len(params.state_names) != states:
        have = f"the model has {states} states" if states else "states is not set"
        raise InputError(f"state_names: there are {len(params.state_names)}, but {have}. Give one for each state.")
    problem = "The tracks do not match the model" if saved else "The samples have different marks"
    check_complete(panel, problem, params.allow_missing_marks, work.notes)
    cost = BinCost(kept=len(panel.marks) + 40, passing=8 * (states or 10) + 80)
    work.layout.require_room(None, bin_size, cost, work.threads)
    return panel


def require_same_scale(model: ModelFile, marks: pl.DataFrame) -> None:
    """Refuse a signal that the model's threshold calls far more or less often than the model expects."""
    start, transitions, emissions = model.parameters
    shares = start @ np.linalg.matrix_power(transitions / transitions.sum(1, keepdims=True), 2**20)
    expected = dict(zip(model.marks, shares @ emissions, strict=True))
    signals = marks.filter(rule="threshold").select("sample", "mark", "present", "bins")
    for sample, mark, present, bins in signals.rows():
        odds = (present + 1) / (bins - present + 1) / ((expected[mark] * bins + 1) / ((1 - expected[mark]) * bins + 1))
        if not 1 / FARTHEST_ODDS < odds < FARTHEST_ODDS:
            raise InputError(
                f"trained: by the model's threshold, {mark} of {sample} is present in {present / bins:.1%} of the "
                f"bins, where the model expects {expected[mark]:.1%}. Is it on another scale? "
                "Set threshold for these tracks."
            )


def require_informative(marks: pl.DataFrame) -> None:
    totals = marks.group_by("mark", maintain_order=True).agg(pl.col("present", "bins").sum(), pl.col("rule").first())
    for problem, wrong in (
        ("empty: present in no bin", pl.col("present") == 0),
        ("everywhere: present in every bin with data", pl.col("present") == pl.col("bins")),
    ):
        if (found := totals.filter(wrong)).height:
            remedy = {"overlap": "check the file", "threshold": "change threshold"}
            first, *others = found["mark"]
            is_thinned = (marks.filter(mark=first)["kept"] < 1).any()
            raise InputError(
                f"The mark {first} is {problem}, so it tells no states apart. Leave it out, or "
                f"{remedy.get(found['rule'][0], 'change p_value')}."
                + (f" The same goes for {listed(others)}." if others else "")
                + (" Its reads were thinned to a shallower sample's: see equal_depth." if is_thinned else "")
            )
