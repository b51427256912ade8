"""Correlation over the genome, per chromosome and in sliding windows (Halachev)."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from analysis.engine.kind import Have, Kind
from analysis.engine.params import AnalysisParams, Bases, Basic, Input, Named, require_bins_or_regions
from analysis.methods.correlation.params import WindowParams
from attributes.validation import changed

MOST_INPUTS = 500
MOST_CHECKED = 10
MOST_TRACKS, MOST_POINTS = 30, 5_000_000
"""Past so many tracks, or data points over all pairs, the windows of a pair are a follow-up job."""
WHETHER = Named({"auto": "Automatic", "yes": "Yes", "no": "No"})


class Params(WindowParams):
    tracks: Annotated[list[str], Input("values", least=2)] = Field(
        min_length=1, max_length=MOST_INPUTS, description="Two or more tracks."
    )
    bin_size: Annotated[Bases | None, Basic] = Field(
        None, description="Compare means over bins of this many bases. Default: the tracks' own rows."
    )
    regions: Annotated[str | None, Input("regions")] = Field(None, description="Compare means over these regions.")
    weighting: Annotated[Literal["base", "piece"], Named({"base": "By its length", "piece": "Each counts once"})] = (
        Field(
            "base",
            title="Weight of a stretch",
            description="Without bins or regions, tracks are compared over the stretches in which neither changes. "
            "Weigh each by its length (base), or count each once.",
        )
    )
    method: Annotated[
        Literal["pearson", "spearman"],
        Basic,
        Named({"pearson": "Of the values (Pearson)", "spearman": "Of their ranks (Spearman)"}),
    ] = Field("pearson", title="Kind of correlation", description="Correlate the values, or their ranks.")
    control: Annotated[list[str] | None, Input("values")] = Field(
        None,
        max_length=20,
        title="Control tracks",
        description="Take out what these explain (partial correlation), such as input or GC content.",
    )
    windows: Annotated[Literal["auto", "yes", "no"], WHETHER] = Field(
        "auto",
        title="Look along the chromosomes",
        description="Look for regions and differences, or give only the matrix. auto: look if there are two tracks; "
        f"and with up to {MOST_TRACKS}, if they are small or an option for windows is set.",
    )
    checks: Annotated[Literal["auto", "yes", "no"], WHETHER] = Field(
        "auto",
        title="Check whether r is real",
        description="Ask whether r survives other choices of method. auto: if it looks along the chromosomes, "
        f"for the {MOST_CHECKED} strongest pairs, on a sample if they are large.",
    )

    @model_validator(mode="after")
    def check_observations(self) -> Self:
        require_bins_or_regions(self.bin_size, self.regions)
        if set(self.control or ()) & set(self.tracks):
            raise ValueError("control: a track cannot be its own control. Take it out of tracks or out of control")
        return self

    def wants_windows(self, tracks: int, points: int) -> bool:
        """The first page of many tracks is their matrix, which should not wait for a search of every pair."""
        if self.windows != "auto":
            return self.windows == "yes"
        own = WindowParams.model_fields.keys() - AnalysisParams.model_fields.keys()
        is_asked_for = not own.isdisjoint(changed(self))
        return tracks == 2 or (tracks <= MOST_TRACKS and (is_asked_for or points <= MOST_POINTS))


KIND = Kind(
    name="correlate",
    title="Correlation",
    question="Where do two tracks stop agreeing?",
    description="Correlate tracks over the genome, per chromosome and in sliding windows, and find where they deviate.",
    params=Params,
    order=1,
    have=Have.TRACKS,
)
