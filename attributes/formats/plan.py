"""What a sheet's columns mean, and the reading of a sheet by that plan."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field

import polars as pl

from attributes import limits
from attributes.build import Parsed, Reading
from attributes.counts import READ_COLUMNS
from attributes.errors import InputError, counted, listed, shown
from attributes.formats.cells import NOT_AVAILABLE, Cells, decimal_mark, is_numeric
from attributes.formats.sheet import JOINED_LOCUS, LOCUS, Sheet, plain
from attributes.genome import natural_order
from attributes.meaning import Meaning
from attributes.options import ReadOptions, SomeColumns
from attributes.rows import LINE

NO_MEASUREMENT = {
    "", "bin", "name", "id", "index", "strand", "width", "length", "size", "thickstart", "thickend", "itemrgb",
    "reserved", "blockcount", "blocksizes", "blockstarts", "chromstarts", "peak", "summit", "abssummit", "cdsstart",
    "cdsend", "exoncount", "exonstarts", "exonends", "unnamed0", "rownames", "geneid", "peakid", "entrezid",
    "no", "nr", "number", "row", "rownr", "level0", "level1", "level2",
}  # fmt: skip
STATISTIC = re.compile(r"(adj)?[pq](val(ue)?)?(adj)?|fdr|[mev]?af|freq(uency)?|r2|pip")
SUMMIT = r".*(peak|summit).*"
"""At single sites, the values of these would otherwise pass for methylation."""
OTHER_COLUMN = Meaning("signal", None, "this is not the format's own measurement")


@dataclass
class Plan:
    """Columns are counted from 0. Without `start`, the `chrom` column holds whole loci such as chr1:1-100."""

    format: str
    reading: Reading
    names: list[str]
    chrom: int = 0
    start: int | None = 1
    end: int | None = 2
    value: int | None = None
    base: int | None = None
    keep: bool = True
    """Whether the other columns are kept, for using the rows as regions."""
    undecided: bool = False
    measured: Collection[int] = ()
    """Columns that, if chosen, were measured in the rows' regions, whatever `reading` the format's own value has."""
    starred: Collection[int] = ()
    """What `column=*` takes, if not every column of numbers."""
    state_model: int | None = None
    meaning: Meaning | None = None
    """What the format says that `value` measures."""
    samples: int | None = None
    """A column that says which of several samples a row is of. Each is a track."""
    unplaced: bool = False
    """Whether rows may lack a position, as an array's control probes do. They are left out."""
    refine: Callable[[Cells, pl.DataFrame], pl.DataFrame] | None = None
    """Finishes each batch where a format needs more than picking columns."""
    finish: Callable[[Iterator[pl.DataFrame]], Iterator[pl.DataFrame]] | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def coordinates(self) -> set[int | None]:
        return {self.chrom, self.start, self.end}

    def reading_of(self, value: int | None) -> Reading:
        return "measured" if value in self.measured else self.reading

    def measurements(self, sheet: Sheet) -> list[int]:
        others = [index for index in range(sheet.width) if index not in self.coordinates]
        named = [index for index in others if plain(self.names[index]) not in NO_MEASUREMENT]
        return [index for index in named if is_numeric(sheet.column(index))]

    def find(self, which: str, source: str) -> int:
        """A column by its header or its 1-based number."""
        lower = [name.lower() for name in self.names]
        for names, wanted in ((self.names, which), (lower, which.strip().lower())):
            if names.count(wanted) > 1:
                raise InputError(f"{source} has several columns named {shown(which)}. Choose one by its number.")
            if wanted in names:
                return names.index(wanted)
        if re.fullmatch(r"[0-9]{1,6}", which) and 1 <= int(which) <= len(self.names):
            return int(which) - 1
        raise InputError(f"{source} has no column {shown(which)}. It has {listed(self.names, 20)}.")

    def kept_names(self) -> tuple[str, ...]:
        """The columns' names in the attribute's table: distinct, and apart from ours."""
        ours = {self.end: "end", self.start: "start", self.chrom: "chrom"}
        taken, names = {"chrom", "start", "end", "value"}, []
        for index, name in enumerate(self.names):
            name = name.lower() if name.lower() in ("name", "strand") else name.strip("^*") or f"column_{index + 1}"
            while name in taken and index not in ours:
                name += f"_{index + 1}"
            taken.add(name)
            names.append(ours.get(index, name))
        return tuple(names)


def read_sheet(sheet: Sheet, plan: Plan, options: ReadOptions) -> Iterator[Parsed]:
    """One attribute's rows for each chosen measurement."""
    chosen = choose(sheet, plan, options)
    used = [index for index in (plan.chrom, plan.start, plan.end) if index is not None]
    if len(set(used)) < len(used) or set(used) & set(chosen):
        raise InputError(f"{sheet.source}: one column is chosen for two purposes. Check the options for columns.")
    states = [index for index in chosen if index is not None and plan.reading_of(index) == "states"]
    numbers = [index for index in chosen if index is not None and index not in states]
    cells = (cell for index in numbers for cell in sheet.column(index))
    positions = (cell for index in (plan.start, plan.end) if index is not None for cell in sheet.column(index))
    decimal = options.decimal or decimal_mark(cells, sheet.separator, sheet.source, positions)
    typed: dict[int, type[pl.DataType]] = {index: pl.Int64 for index in (plan.start, plan.end) if index is not None}
    if decimal == "point" and not plan.keep:
        typed |= dict.fromkeys(numbers, pl.Float64)
    typed |= dict.fromkeys(states, pl.Categorical)
    if plan.start is not None and not plan.unplaced:
        typed[plan.chrom] = pl.String
    frames = with_positions(sheet.batches(typed), plan) if plan.unplaced else sheet.batches(typed)
    if sheet.titles:
        plan.notes.append(f"{counted(sheet.titles, 'line')} of titles above the rows were passed over.")
    if plan.samples is None:
        yield from measurements_of(list(frames) if len(chosen) > 1 else frames, sheet, plan, chosen, decimal, options)
        return
    by_sample: dict[str, list[pl.DataFrame]] = {}
    for frame in frames:
        for (sample,), rows in frame.partition_by(str(plan.samples), as_dict=True).items():
            by_sample.setdefault(str(sample), []).append(rows)
    for number, sample in enumerate(sorted(by_sample, key=natural_order), 1):
        for parsed in measurements_of(by_sample[sample], sheet, plan, chosen, decimal, options):
            parsed.name = parsed.sample = sample
            parsed.picked["track"] = number
            yield parsed


def measurements_of(
    frames: Iterable[pl.DataFrame],
    sheet: Sheet,
    plan: Plan,
    chosen: list[int | None],
    decimal: str,
    options: ReadOptions,
) -> Iterator[Parsed]:
    base = plan.base if options.base is None else options.base
    undecided = tuple(plan.names[index] for index in plan.measurements(sheet)) if plan.undecided else ()
    for value in chosen:
        if plan.undecided:
            note = (
                f"Several columns could be the measurement ({listed(list(undecided))}). Set column to choose one, or "
                "to * for a track of each, as for a count table."
            )
        elif value is None:
            note = "Read as regions."
        else:
            proviso = ", if it varies" if plan.reading == "score" and not options.column else ""
            note = f"Values are from column {value + 1}, {plan.names[value]}{proviso}."
        plan.notes[:0] = [f"{note} Coordinates are {'1-based, closed' if base else '0-based, half-open'}."]
        batches: Iterator[pl.DataFrame] = (
            batch_of(Cells(frame, sheet.source, decimal), plan, value, options) for frame in frames
        )
        batches = plan.finish(batches) if plan.finish else batches
        parsed = Parsed(plan.format, batches, plan.reading_of(value), base, bool(options.column))
        parsed.columns, parsed.undecided, parsed.notes = plan.kept_names(), undecided, plan.notes
        parsed.state_model, parsed.meaning = plan.state_model, plan.meaning
        if plan.meaning and value != plan.value:  # such as a count of reads, which is no percentage
            parsed.reading, parsed.meaning = "regions" if value is None else "measured", OTHER_COLUMN
            parsed.batches = (batch.drop(READ_COLUMNS, strict=False) for batch in parsed.batches)
        elif value is not None and (
            STATISTIC.fullmatch(plain(plan.names[value])) or (value == 4 and sheet.matches(3, SUMMIT))
        ):
            parsed.meaning = Meaning("signal", None, "the names in the file show that these are scores or statistics")
        if value is None and options.column:
            parsed.picked = {"column": "none"}
        elif value is not None:
            parsed.picked = {"column": str(value + 1)}
            parsed.part = parsed.columns[value] if len(chosen) > 1 else None
        yield parsed
        del plan.notes[0]


def with_positions(frames: Iterator[pl.DataFrame], plan: Plan) -> Iterator[pl.DataFrame]:
    cells = (pl.col(str(index)).cast(pl.String).fill_null("").str.to_lowercase() for index in (plan.chrom, plan.start))
    is_unplaced = pl.any_horizontal(cell.is_in([*NOT_AVAILABLE, "0", "chr0", "*", "-1"]) for cell in cells)
    dropped = 0
    for frame in frames:
        yield (placed := frame.filter(~is_unplaced))
        dropped += frame.height - placed.height
    if dropped:
        plan.notes.append(f"{counted(dropped, 'row')} without a position were left out.")


def choose(sheet: Sheet, plan: Plan, options: ReadOptions) -> list[int | None]:
    """Apply the user's choice of columns to the plan, and return the measurements to read."""
    if options.chrom_column:
        plan.chrom = plan.find(options.chrom_column, sheet.source)
    if options.start_column:
        plan.start = plan.find(options.start_column, sheet.source)
    if options.end_column:
        plan.end = plan.find(options.end_column, sheet.source)
    if options.column is None:
        return [plan.value]
    if plan.undecided and plan.format != "bed":
        plan.reading = "measured"
    plan.undecided = False
    if options.column.lower() == "none":
        plan.reading = "regions"
        return [None]
    wanted = options.headers if isinstance(options, SomeColumns) else [options.column]
    if wanted == ["*"]:
        chosen = list(plan.starred) or plan.measurements(sheet)
    else:
        chosen = [plan.find(which, sheet.source) for which in wanted]
    if not 0 < len(chosen) <= limits.ATTRIBUTES_PER_FILE:
        raise InputError(
            f"{sheet.source} has {len(chosen):,} columns of numbers; "
            f"column=* takes 1 to {limits.ATTRIBUTES_PER_FILE:,}."
        )
    if plan.reading == "regions":
        plan.reading = "measured" if plan.format == "table" else "score"
    plan.keep = plan.keep and len(chosen) == 1
    return list(chosen)


def batch_of(cells: Cells, plan: Plan, value: int | None, options: ReadOptions) -> pl.DataFrame:
    chrom, start, end = str(plan.chrom), str(plan.start), str(plan.end)
    located = cells
    if plan.start is None:
        loci = cells.text(chrom)
        parts = loci.str.replace(JOINED_LOCUS, "$1:$2-$3").str.extract_groups(LOCUS).struct.unnest()
        cells.refuse(parts["1"].is_null(), loci, "{} is not a locus such as chr1:1-100. Correct or remove the row.")
        frame = parts.with_columns(cells.frame[LINE], pl.col("3").fill_null(pl.col("2")))
        located, chrom, start, end = Cells(frame, cells.source), "1", "2", "3"
    starts = located.positions(start)
    single = plan.end is None and plan.start is not None
    ends = starts + int(options.base == 0) if single else located.positions(end)
    batch = pl.DataFrame({LINE: cells.frame[LINE], "chrom": located.names(chrom), "start": starts, "end": ends})
    if value is None:
        batch = batch.with_columns(value=1.0)
    elif plan.reading_of(value) == "states":
        batch = batch.with_columns(label=cells.text(str(value)))
    elif plan.reading_of(value) == "score":
        # A BED row may end before its score.
        filled = cells.frame.with_columns(pl.col(str(value)).cast(pl.String).fill_null(NOT_AVAILABLE[0]))
        scores = cells if all_scored(cells, value) else Cells(filled, cells.source, cells.decimal)
        batch = batch.with_columns(value=scores.numbers(str(value)))
    else:
        batch = batch.with_columns(value=cells.numbers(str(value)))
    if plan.keep:
        kept = [(index, name) for index, name in enumerate(plan.kept_names()) if index not in plan.coordinates]
        batch = batch.hstack([cells.frame[str(index)].cast(pl.String).alias(name) for index, name in kept])
    return plan.refine(cells, batch) if plan.refine and value not in plan.measured else batch


def all_scored(cells: Cells, value: int) -> bool:
    """Whether rows are expected to have a score: they are, once the scores that are there vary."""
    scores = cells.frame[str(value)]
    return not scores.has_nulls() or scores.drop_nulls().n_unique() > 1
