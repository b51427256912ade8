"""The places at which features are measured: the regions, their controls, and shifted copies of both."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from analysis.engine.work import Work
from analysis.kinds.characterize import Params
from analysis.kinds.characterize.features import Source, whole_axis
from analysis.methods.controls import Matcher
from analysis.methods.land import open_land, within
from analysis.stats.association import Pairing, Weights, effective_blocks, weigh
from analysis.stats.rounding import one_two_five
from attributes import intervals
from attributes.attribute import PLACE, Attribute
from attributes.errors import InputError, counted
from attributes.layout import Block
from attributes.track import Ints, Track, concatenate

LEAST_REGIONS, MOST_REGIONS = 20, 500_000
CONTROLS, MOST_EACH, MOST_CONTROLS = 80_000, 10, 1_000_000
LEAST_MATCHED = 0.5
KEPT_WEIGHTS = 8
BLOCK_BASES, LEAST_BLOCKS = 1_000_000, 100
"""On a genome too small for that many blocks, they are shorter."""
SHIFTED_PLACES, MOST_SHIFTED_PLACES, MOST_SHIFTS, SHIFTED_CHROMOSOMES = 300_000, 3_000_000, 40, 60


@dataclass(frozen=True)
class Paired:
    """Regions and controls in genome order."""

    rows: pl.DataFrame
    """chrom, start, end, `is_region` and `of`."""
    starts: Ints
    ends: Ints
    """On the axis of the whole genome."""
    pairing: Pairing
    by_gaps: dict[bytes, Weights] = field(default_factory=dict)
    """Many features lack the same places, such as those on chrY."""

    @classmethod
    def of(cls, regions: pl.DataFrame, controls: pl.DataFrame, axis: Block, block_bases: int) -> "Paired":
        ours = regions.select(*PLACE, of=pl.int_range(pl.len()), is_region=True)
        rows = pl.concat([ours, controls.with_columns(is_region=False)])
        _, starts, ends = axis.place(rows)
        order = np.argsort(starts, kind="stable")
        rows, starts, ends = rows[order], starts[order], ends[order]
        blocks = rows.select(pl.struct("chrom", pl.col("start") // block_bases).rle_id().cast(pl.Int64)).to_series()
        pairing = Pairing(*(column.to_numpy(writable=True) for column in (rows["is_region"], rows["of"], blocks)))
        return cls(rows, starts, ends, pairing)

    @cached_property
    def weights(self) -> Weights:
        """For a feature that has a value everywhere."""
        return weigh(np.zeros(len(self.starts), np.float32), self.pairing)

    def weights_for(self, values: np.ndarray) -> Weights:
        if not np.isnan(values.max()):
            return self.weights
        if (weights := self.by_gaps.get(gaps := np.packbits(np.isnan(values)).tobytes())) is None:
            weights = weigh(values, self.pairing)
            if len(self.by_gaps) < KEPT_WEIGHTS:
                self.by_gaps[gaps] = weights
        return weights

    @property
    def stretches(self) -> float:
        """In how many blocks the regions would lie if all held equally many."""
        return effective_blocks(self.weights.loads[1])

    @cached_property
    def bounds(self) -> Ints:
        """Each chromosome's first place, and one past the last."""
        return np.append(0, self.rows["chrom"].rle().struct.field("len").cum_sum().to_numpy()).astype(np.int64)


@dataclass(frozen=True)
class Sample:
    axis: Block
    """The whole genome, with its masks."""
    matcher: Matcher
    regions: pl.DataFrame
    """Those that have a control, with the user's columns."""
    unmatched: pl.DataFrame
    """The others."""
    matched: Paired
    plain: Paired
    """With controls that are not matched for genes or GC. If nothing is, this is `matched`."""
    shifted: tuple[Ints, Ints]
    """The starts and ends of `matched`, of shape (shifts, places)."""
    block_bases: int


def draw_sample(
    params: Params, query: Attribute, offered: Matcher, sources: list[Source], gaps: Attribute | None, notes: list[str]
) -> Sample:
    """`offered` has the genes, DNA and background that there are, whether or not they are to be matched."""
    regions, work = offered.regions, offered.work
    axis, witnesses = whole_axis(work.layout), [] if params.keep_long_zeros else [one.attribute for one in sources]
    land = open_land(regions, work, offered.dna, witnesses)
    if gaps:
        land = {chrom: intervals.subtract(here, gaps.on(chrom)) for chrom, here in land.items()}
    matcher = replace(
        offered,
        genes=offered.genes if "tss" in params.match else None,
        dna=offered.dna if "gc" in params.match else None,
        by_length="length" in params.match,
    )
    each = params.controls or int(np.clip(CONTROLS // regions.height, 1, MOST_EACH))
    if each * regions.height > MOST_CONTROLS:
        raise InputError(f"controls: {each} for each of {regions.height:,} regions are over {MOST_CONTROLS:,} in all.")
    controls = matcher.draw(each, land)
    kept = controls["of"].unique().sort()
    require_matches(query, matcher, len(kept), controls.select(PLACE).n_unique())
    if unmatched := regions.height - len(kept):
        notes.append(
            f"For {unmatched:,} of the {regions.height:,} regions no control could be found. They are left out, so "
            "the results hold for the others. They are listed as “Regions without a control”."
        )
    controls = controls.with_columns(of=kept.search_sorted(controls["of"]).cast(pl.Int64))
    bases = sum(part.bases for part in land.values())
    block_bases = min(BLOCK_BASES, next(one_two_five(bases / LEAST_BLOCKS / 2)))
    plain = matched = Paired.of(regions[kept], controls, axis, block_bases)
    if is_choosy(matcher):
        anywhere = Matcher(regions[kept], work, background=matcher.background, by_length=False)
        plain = Paired.of(regions[kept], anywhere.draw(-(-each // 2), land), axis, block_bases)
    shifted = shifts_of(matched, land, axis, work.rng)
    lost = regions.select(PLACE).with_row_index().filter(~pl.col("index").is_in(kept.implode())).drop("index")
    return Sample(axis, matcher, regions[kept], lost, matched, plain, shifted, block_bases)


def usable_regions(query: Attribute, work: Work, notes: list[str]) -> pl.DataFrame:
    """The rows whose middle `chromosomes`, `include` and `exclude` leave."""
    rows = query.regions()
    if rows.height > MOST_REGIONS:
        raise InputError(
            f"regions: {query.name} has {rows.height:,} rows, and at most {MOST_REGIONS:,} can be characterized. "
            "If it is a signal, call regions from it with segment first."
        )
    usable = rows.filter(within(rows, open_land(rows.clear(), work, None, [])))
    if (distinct := usable.select(PLACE).n_unique()) < LEAST_REGIONS:
        noun = "region" if distinct == usable.height else "different region"
        where = "" if usable.height == rows.height else " on the chosen chromosomes and within the masks"
        raise InputError(
            f"regions: {query.name} has {counted(distinct, noun)}{where}. That is too few to tell a pattern "
            f"from chance: at least {LEAST_REGIONS} are needed."
        )
    if usable.height < rows.height:
        notes.append(f"Left out for lying outside the bases in use: {counted(rows.height - usable.height, 'region')}.")
    return usable


def require_matches(query: Attribute, matcher: Matcher, matched: int, controls: int) -> None:
    if matched >= max(LEAST_REGIONS, LEAST_MATCHED * matcher.regions.height) and controls >= LEAST_REGIONS:
        return
    source = f"The background {matcher.background.name}" if matcher.background else "The genome"
    like = " and ".join(matcher.likeness)
    remedy = "Give a larger background" if matcher.background else "Check that these are regions, and not a whole track"
    if is_choosy(matcher):
        remedy += ", or match on less with the option match"
    raise InputError(
        f"Controls cannot be matched: {matched:,} of the {matcher.regions.height:,} regions of {query.name} found "
        f"one, among {counted(controls, 'different place')}. {source} has too few places outside the regions"
        f"{f' that are like them in {like}' if like else ''}. {remedy}."
    )


def shifts_of(paired: Paired, land: dict[str, Track], axis: Block, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Copies of the places, each turned some way round its chromosome as if the open land were a ring."""
    places = np.diff(paired.bounds)
    # Each chromosome's shifts are a fresh try, so with many chromosomes a few shifts will do.
    wanted = max(SHIFTED_PLACES // places.sum(), np.ceil(SHIFTED_CHROMOSOMES * (places**2).sum() / places.sum() ** 2))
    count = int(max(min(wanted, MOST_SHIFTS, MOST_SHIFTED_PLACES // places.sum()), 2))
    pieces = concatenate(
        Track(land[chrom].starts + origin, land[chrom].ends + origin, land[chrom].values)
        for chrom, origin in zip(axis.chroms, axis.origins, strict=True)
    )
    reach = np.cumsum(pieces.ends - pieces.starts)

    def land_before(positions: Ints) -> Ints:
        piece = np.minimum(np.searchsorted(pieces.ends, positions, "right"), pieces.rows - 1)
        return reach[piece] - np.clip(pieces.ends[piece] - positions, 0, (pieces.ends - pieces.starts)[piece])

    chroms = axis.chrom_of(paired.starts[paired.bounds[:-1]])
    firsts, stops = (land_before(edge[chroms]) for edge in axis.extent[:2])
    turns = 0.02 + 0.96 * (np.arange(count)[:, None] + rng.random((count, len(chroms)))) / count
    steps = np.repeat((turns * (stops - firsts)).astype(np.int64), places, 1)
    first, size = np.repeat(firsts, places), np.repeat(stops - firsts, places)
    moved = first + (land_before(paired.starts) - first + steps) % size
    piece = np.searchsorted(reach, moved, "right")
    starts = pieces.ends[piece] - (reach[piece] - moved)
    return starts, np.minimum(starts + paired.ends - paired.starts, pieces.ends[piece])


def is_choosy(matcher: Matcher) -> bool:
    """Whether matching rules out controls that could otherwise be drawn."""
    return bool(matcher.genes or matcher.dna or (matcher.takes_rows and matcher.by_length))
