"""Several columns of one table, as a sample sheet names them, from a single pass over the file."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from threading import Lock

from attributes.adjust import with_options
from attributes.attribute import Attribute
from attributes.formats import known
from attributes.genome import Genome
from attributes.options import ReadOptions, SomeColumns, split_reference
from attributes.read import read
from attributes.validation import changed

OWN = {"column", "name", "sample", "fields"}
"""The read options in which the columns may differ."""


class Columns:
    """Knows which references are columns of one table. The first that is asked for brings the others along."""

    def __init__(self, references: Iterable[str] = ()) -> None:
        tables: dict[tuple[str, str], list[str]] = {}
        for reference in dict.fromkeys(references):
            path, options = split_reference(reference)
            if options.name and options.column and options.column.lower() not in ("*", "none"):
                tables.setdefault((path, options.model_dump_json(exclude=OWN)), []).append(reference)
        self.groups = {reference: group for group in tables.values() if len(group) > 1 for reference in group}
        self.found: dict[str, dict[str, Attribute]] = {}
        self.lock = Lock()

    def take(self, reference: str, genome: Genome | None, *, checksum: bool) -> Attribute | None:
        """None if it is to be read by itself. All are taken on one genome."""
        if not (group := self.groups.get(reference)):
            return None
        with self.lock:
            if group[0] not in self.found:
                self.found[group[0]] = {}  # After an error, each column is left to give its own.
                self.found[group[0]] = read_columns(group, genome, checksum=checksum)
            return self.found[group[0]].pop(reference, None)


def read_columns(references: list[str], genome: Genome | None, *, checksum: bool) -> dict[str, Attribute]:
    """They do not carry the table's other columns along. Empty if the file holds more than one table."""
    paths, own = zip(*map(split_reference, references), strict=True)
    shared = {key: value for key, value in changed(own[0]).items() if key not in OWN}
    options = SomeColumns.model_validate(shared | {"column": "*", "headers": [each.column for each in own]})
    found = read(Path(paths[0]), options, genome, checksum=checksum)
    if len(found) != len(own) or not known.BY_NAME[found[0].format].plan:
        return {}
    return {
        reference: with_options(replace(attribute, name=each.name), ReadOptions(sample=each.sample, fields=each.fields))
        for reference, attribute, each in zip(references, found, own, strict=True)
    }
