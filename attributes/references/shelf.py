"""The installed references of a data folder.

references/GENOME/ROLE.json       the record of the version in use
references/GENOME/ROLE-VERSION/   its arrays, which stay when a newer one comes, since results refer to them
"""

import hashlib
import json
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

from attributes import store
from attributes.attribute import Attribute
from attributes.destinations import drafting, new_file
from attributes.errors import InputError
from attributes.genome import Genome, is_built_in
from attributes.options import split_reference
from attributes.read import reopened
from attributes.references import NAME, TITLES, VERSION_DIGITS


class NotInstalled(InputError):
    """A genome lacks a reference, or the inputs lack a genome."""


@dataclass(frozen=True)
class Record:
    genome: str
    role: str
    source: str
    """The address or path that the file came from."""
    date: str
    sha256: str
    rows: int

    @property
    def version(self) -> str:
        return self.sha256[:VERSION_DIGITS]

    @property
    def file(self) -> str:
        return self.source.rpartition("/")[2]

    @property
    def title(self) -> str:
        return TITLES[self.role]


@dataclass(frozen=True)
class Shelf:
    data: Path

    @property
    def root(self) -> Path:
        return self.data / "references"

    def folder(self, genome: Genome) -> Path:
        """A sizes file is known by its content, since any two may have one name."""
        if is_built_in(genome):
            return self.root / genome.name
        digest = hashlib.sha256(json.dumps(sorted(genome.sizes.items())).encode()).hexdigest()
        return self.root / f"sizes-{digest[:VERSION_DIGITS]}"

    def records(self, genome: Genome | None = None) -> list[Record]:
        """Of one genome, or of all."""
        paths = self.folder(genome).glob("*.json") if genome else self.root.glob("*/*.json")
        found = [Record(**json.loads(path.read_bytes())) for path in paths if path.stem in TITLES]
        return sorted(found, key=lambda record: (record.genome, list(TITLES).index(record.role)))

    def installed(self, genome: Genome | None) -> dict[str, str]:
        """The versions in use: `@genes:VERSION` by `@genes`."""
        records = self.records(genome) if genome else []
        return {f"@{record.role}": f"@{record.role}:{record.version}" for record in records}

    def opened(self, genome: Genome | None) -> dict[str, Attribute]:
        """The versions in use, by role."""
        if not genome:
            return {}
        folder = self.folder(genome)
        return {each.role: store.load(folder / f"{each.role}-{each.version}") for each in self.records(genome)}

    def versioned(self, reference: str, genome: Genome | None) -> str:
        """The same reference with its version, or an error that says how to get it."""
        match = NAME.fullmatch(reference)
        assert match
        role, version, options = match.groups("")
        if not genome:
            raise NotInstalled(f"@{role} needs a genome, and the inputs have none. Choose one, such as hg38.")
        current = self.installed(genome).get(f"@{role}")
        if version and (self.folder(genome) / f"{role}-{version}").is_dir():
            return reference
        if not current:
            remedy = f"Run `epigraph reference {genome.name}`" if is_built_in(genome) else "Register a file for it"
            raise NotInstalled(f"@{role} is not installed for {genome.name}. {remedy}, or see References on the site.")
        if version:
            raise InputError(
                f"@{role}:{version} is another version of the {genome.name} {TITLES[role]} than is installed here. "
                f"Install the file whose SHA-256 begins so, or write @{role} to use {current}."
            )
        return current + options

    def open(self, reference: str, genome: Genome | None) -> Attribute:
        """A result opens its references by their versions alone."""
        name, options = split_reference(reference)
        if genome or ":" not in name:
            name = self.versioned(name, genome)
        place = name[1:].replace(":", "-")
        folder = self.folder(genome) / place if genome else min(self.root.glob(f"*/{place}"), default=None)
        if not folder:
            raise InputError(f"{name} is no longer in the data folder. Restore its references, or run this again.")
        return reopened(folder, options, None)

    def put(self, attribute: Attribute, record: Record, original: Path | None = None) -> None:
        """Make this the version in use. Its `original` is kept, so that another machine can install the same."""
        assert attribute.genome
        folder = self.folder(attribute.genome)
        folder.mkdir(parents=True, exist_ok=True)
        if not (final := folder / f"{record.role}-{record.version}").exists():
            with drafting(folder) as scratch:
                (draft := scratch / "new").mkdir()
                store.write(attribute, draft)
                if original:
                    shutil.copyfile(original, draft / original.name)
                try:
                    draft.rename(final)
                except OSError:
                    if not final.exists():  # or else someone has just installed the same
                        raise
        with new_file(folder / f"{record.role}.json") as path:
            path.write_text(json.dumps(asdict(record), indent=1), "utf-8")
