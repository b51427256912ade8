"""The parameters of the library's own jobs."""

from collections.abc import Container
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from analysis.engine.params import COUNTS, Bases, Basic, Input, require_bins_or_regions
from attributes import limits
from attributes.formats import known
from attributes.options import Fields, ReadOptions, SignalType
from attributes.validation import Strict


class Reading(ReadOptions):
    genome: Annotated[str | None, Input("genome"), Basic] = Field(
        None, description="Checks the rows against the assembly, and gives chromosomes their lengths and bands."
    )


class Formula(Strict):
    name: str = Field(min_length=1, max_length=200, description="The new track's name.")
    tracks: Annotated[list[str], Input("values")] = Field(
        min_length=1, max_length=500, description="Those that the formula names."
    )
    formula: str = Field(max_length=limits.FORMULA_LENGTH, description="Such as log2(chip + 1) - log2(input + 1).")
    bin_size: Annotated[Bases | None, Basic] = Field(
        None, description="Evaluate on means in bins. DNA and distance() need it."
    )


class Export(Strict):
    format: Annotated[Literal["bedgraph", "bigwig"], Basic] = Field("bedgraph", description="The file to write.")
    bin_size: Annotated[Bases | None, Basic] = Field(None, description="One mean per bin that has data.")
    regions: Annotated[str | None, Input("regions"), Basic] = Field(
        None, description="One mean per region that has data."
    )

    counts: Annotated[bool, Basic] = Field(False, description=COUNTS)

    @model_validator(mode="after")
    def check_one_way(self) -> Self:
        require_bins_or_regions(self.bin_size, self.regions)
        return self


class Changes(Strict):
    name: str | None = Field(None, min_length=1, max_length=200)
    offered: bool | None = Field(None, description="Whether the server's other users may see and use it.")
    gaps: Literal["missing", "zero"] | None = None
    type: SignalType | None = None
    unit: Literal["fraction", "percent"] | None = None
    fields: Fields | None = Field(None, description='Replaces them all, as in {"mark": "H3K27ac"}.')
    measure: str | None = None
    sample: str | None = Field(None, max_length=200)


def with_sample(fields: dict[str, str]) -> dict[str, Any]:
    """Fields among which is the sample, as `Changes` takes them. An empty one is removed."""
    others = {name: value for name, value in fields.items() if value}
    return {"sample": others.pop("sample", None), "fields": others}


def idle_options(formats: list[str | None], used: Container[str]) -> list[str]:
    """The read options that apply to none of these formats, and are not in use. None stands for a table."""
    takers = [known.BY_NAME[name or "table"] for name in formats]
    return [name for name in ReadOptions.model_fields if name not in used and not any(f.takes(name) for f in takers)]
