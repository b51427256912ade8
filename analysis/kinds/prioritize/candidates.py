"""The regions to rank, and the features that describe them."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import polars as pl

from analysis.engine.inputs import Inputs
from analysis.engine.work import Work
from analysis.kinds.prioritize import HISTONE_COVERAGE, LENGTH, SCORE, TSS_SCORE, Params
from analysis.kinds.prioritize.labels import Labels
from analysis.methods.observations import Features, distinct
from attributes import intervals
from attributes.attribute import PLACE, STRANDS, Attribute
from attributes.errors import InputError, counted, listed, shown
from attributes.features import select_feature
from attributes.formats.cells import as_numbers
from attributes.track import Floats

NUCLEOSOME = 147
HIGHEST_TSS_SCORE = 5
WIDEST_TSS = 100
"""Rows without a strand can be start sites up to this width, as CAGE peaks are."""
MOST_CANDIDATES = 2_000_000
MOST_FEATURES = 300
STRAY = 0.1
"""An outcome is filled in at most this often in untested rows, relative to tested ones."""
LEAST_UNTESTED = 5
"""A column that this many untested regions all lack came from the test itself."""


@dataclass(frozen=True)
class Described:
    names: list[str]
    values: Floats
    """Shape (candidates, features)."""
    score_source: str | None
    """Where the score is from, if there is one."""
    shown: pl.DataFrame
    """The columns to add to the user's."""

    def column(self, name: str) -> Floats:
        return self.values[:, self.names.index(name)]


def candidate_rows(params: Params, inputs: Inputs, work: Work, notes: list[str]) -> pl.DataFrame:
    """The rows of which `chromosomes`, `include` and `exclude` leave a base, in genome order."""
    regions = inputs.one(params.regions)
    rows = regions.regions(every=True)
    if rows.height > MOST_CANDIDATES:
        raise InputError(
            f"regions: {regions.name} has {rows.height:,} rows, and at most {MOST_CANDIDATES:,} can be ranked. "
            "If it is a signal, call regions from it with segment first."
        )
    kept = []
    for block in work.layout.blocks:
        here, starts, ends = block.place(rows)
        kept.append(here if block.mask is None else here[intervals.overlaps(starts, ends, block.mask)])
    order = np.concatenate(kept)
    if not len(order):
        raise InputError(f"include and exclude leave no region of {regions.name}. Check that they are on its assembly.")
    if len(order) < rows.height:
        notes.append(f"{counted(rows.height - len(order), 'region')} outside the chosen bases were left out.")
    return rows[order]


def user_columns(rows: pl.DataFrame) -> list[str]:
    """The columns that came from the user's file, beside the coordinates."""
    return [name for name in rows.columns if name not in (*PLACE, "value")]


def describe(
    params: Params, inputs: Inputs, work: Work, rows: pl.DataFrame, labels: Labels, notes: list[str]
) -> Described:
    regions = inputs.one(params.regions)
    sheet = Sheet(
        regions, rows, labels, regions.column(params.label).name if params.label and not params.validated else None
    )
    score, source = sheet.score(params.score, notes)
    features: dict[str, Floats] = {} if score is None else {SCORE: score}
    # A score from a file with columns is among those already.
    added: dict[str, np.ndarray | pl.Series] = {} if user_columns(rows) else dict(features)
    if tss := inputs.optional(params.tss):
        distances = tss_distances(rows, tss, notes)
        features[TSS_SCORE] = tss_score(distances.cast(pl.Float64).to_numpy())
        added |= {"tss_distance": distances, TSS_SCORE: pl.Series(features[TSS_SCORE]).cast(pl.Int64, strict=False)}
    else:
        notes.append("No start sites were given (tss), so the TSS score is not among the features.")
    lengths = (rows["end"] - rows["start"]).to_numpy()
    features |= {HISTONE_COVERAGE: lengths % NUCLEOSOME / NUCLEOSOME, LENGTH: lengths.astype(np.float64)}
    added |= {HISTONE_COVERAGE: features[HISTONE_COVERAGE], LENGTH: lengths}

    columns = [regions.column(which).name for which in params.columns]
    attributes = library_features(params, inputs)
    # The paper's names are reserved even where that feature is absent.
    names = distinct([SCORE, TSS_SCORE, HISTONE_COVERAGE, LENGTH, *columns, *attributes.names])[4:]
    means = attributes.over(rows, work)
    features |= dict(zip(names, [*map(sheet.feature, columns), *means.T], strict=True))
    added |= {name: features[name] for name in names[len(columns) :]}
    check_features(features, labels, notes)
    return Described(list(features), np.column_stack(list(features.values())), source, pl.DataFrame(added))


@dataclass(frozen=True)
class Sheet:
    """The columns of the candidates' file."""

    regions: Attribute
    rows: pl.DataFrame
    labels: Labels
    label_column: str | None

    def numbers(self, column: str) -> Floats:
        return as_numbers(self.rows[column], self.regions.name).cast(pl.Float64).to_numpy()

    def column_with(self, values: Floats) -> str | None:
        for column in user_columns(self.rows):
            with suppress(InputError):
                if np.array_equal(self.numbers(column), values, equal_nan=True):
                    return column
        return None

    def is_outcome(self, values: Floats) -> bool:
        """Whether a column is the label itself, or a measurement that only the tested regions have."""
        untested = np.isnan(self.labels.values)
        # An assay that failed leaves a few rows with a measurement but no label.
        filled = ~np.isnan(values)
        only_tested = untested.sum() >= LEAST_UNTESTED and filled[untested].mean() <= STRAY * filled[~untested].mean()
        return bool(only_tested) or np.array_equal(values[~untested], self.labels.values[~untested])

    def feature(self, column: str) -> Floats:
        if column == self.label_column or self.is_outcome(values := self.numbers(column)):
            raise InputError(
                f"The column {shown(column)} of {self.regions.name} repeats the labels, or is filled only where they "
                "are, so it cannot rank untested regions. Choose a column that was known before testing."
            )
        return values

    def score(self, which: str | None, notes: list[str]) -> tuple[Floats | None, str | None]:
        """The enrichment score and its source: the chosen column, or the only one that it can be."""
        if which:
            column = self.regions.column(which).name
            return self.feature(column), f"the column {shown(column)}"
        if self.regions.kind == "signal" and not self.is_outcome(values := self.numbers("value")):
            same = self.column_with(values)
            if same not in (None, SCORE) and SCORE in self.rows.columns:
                notes.append(f"The feature score is the column {shown(same)}, and not the file's own column score.")
            return values, f"the column {shown(same)}" if same else f"the values of {self.regions.name}"
        others = [self.regions.column(name).name for name in self.regions.undecided]
        others = [name for name in others if name != self.label_column and not self.is_outcome(self.numbers(name))]
        named = [name for name in others if name.lower() == SCORE] or others
        if len(named) > 1:
            raise InputError(
                f"score: {self.regions.name} has several columns of numbers ({listed(others, 12)}). Name the one with "
                "the enrichment score as score."
            )
        if not named:
            notes.append(f"{self.regions.name} has no enrichment score to compare with. Name its column as score.")
            return None, None
        notes.append(f"The column {shown(named[0])} was taken for the enrichment score.")
        return self.score(named[0], notes)


def tss_distances(rows: pl.DataFrame, tss: Attribute, notes: list[str]) -> pl.Series:
    """The bases between each region and the nearest start site: 0 if it holds one, null on a chromosome without."""
    start_sites = tss.regions()
    widest = int((start_sites["end"] - start_sites["start"]).to_numpy().max(initial=0))
    stranded = "strand" in start_sites.columns and start_sites["strand"].is_in(list(STRANDS)).all()
    if widest > WIDEST_TSS or (widest > 1 and stranded):
        try:
            start_sites = select_feature(start_sites, "tss", tss.name)
        except InputError as error:
            raise InputError(f"tss: {error} Give single positions, or genes with their strands.") from None
        notes.append(f"The rows of {tss.name} are wider than a base, so their 5′ ends were taken for start sites.")
    return intervals.nearest_rows(rows, start_sites)["distance"]


def tss_score(distances: Floats) -> Floats:
    return np.minimum(HIGHEST_TSS_SCORE, np.floor(np.log10(1 + distances)))


def library_features(params: Params, inputs: Inputs) -> Features:
    features = Features(inputs.many(params.features))
    label_sets = {
        given.checksum or given.name for named in (params.validated, params.refuted) for given in inputs.many(named)
    }
    for attribute in features.attributes:
        if (attribute.checksum or attribute.name) in label_sets:
            raise InputError(f"features: {attribute.name} also gives the labels, so it would predict itself. Drop it.")
    if len(features.names) > MOST_FEATURES:
        raise InputError(
            f"features: these make {len(features.names):,} columns, and at most {MOST_FEATURES} can be used. "
            "Choose fewer tracks, or shorter k-mers."
        )
    return features


def check_features(features: dict[str, Floats], labels: Labels, notes: list[str]) -> None:
    gaps, constant = [], []
    for name, values in features.items():
        known = values[labels.counted][~np.isnan(values[labels.counted])]
        if not len(known):
            raise InputError(
                f"The feature {name} has no value at any labelled region. Check that its input is on the candidates' "
                "assembly and chromosomes, or leave it out."
            )
        if known.min() == known.max():
            constant.append(name)
        if missing := int(np.isnan(values).sum()):
            gaps.append(f"{name} at {counted(missing, 'region')}")
    if constant:
        notes.append(f"These features are the same at every labelled region, and tell nothing: {listed(constant)}.")
    if gaps:
        notes.append(f"Some values are missing: {listed(gaps)}. Those regions are ranked all the same.")
