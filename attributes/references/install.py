"""Installing references: each file is fetched or given, read, and checked to be what its name says."""

import tempfile
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from attributes import gene_models
from attributes.attribute import Attribute
from attributes.build import from_frame
from attributes.errors import InputError
from attributes.features import start_sites
from attributes.genome import Genome, is_built_in
from attributes.options import ReadOptions
from attributes.read import is_packed, read, sha256
from attributes.references import PUBLIC, TITLES
from attributes.references.download import ADDRESSES, MIRROR, Absent, Unreachable, Wanted, candidates, fetch
from attributes.references.shelf import Record, Shelf

BLACKLISTS = {
    "hg19": "1a4ba636f791936ab8952cb068f496ccbd55ec4753539547c5d3d055ed00642a",
    "hg38": "c92e763af17271446194991e71917ac220593a5a3d40a06667be24178ef08cf2",
    "mm10": "febafb843c6df492f9a9fc418f8796762ee899d9864330fb509ae2d38ddc0b46",
}
"""The SHA-256 of ENCODE's lists, which never change. UCSC's tables do."""
MOST_SHARE = 0.3
"""Of the genome, that islands, gaps or a blacklist cover. Genes cover more."""


@dataclass
class Outcome:
    installed: list[Record] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)
    """By role."""
    by_hand: list[Wanted] = field(default_factory=list)
    """The files whose source could not be reached."""

    def lines(self) -> list[str]:
        lines = [f"Installed the {record.title} as @{record.role}: {record.rows:,} rows." for record in self.installed]
        lines += [f"Not installed: the {TITLES[role]}. {problem}" for role, problem in self.problems.items()]
        if self.by_hand:
            assembly = self.by_hand[0].assembly
            lines.append(f"Without a network, fetch these files elsewhere and put them in a folder mirror/{assembly}/:")
            lines += [f"  {wanted.upstream}" for wanted in self.by_hand]
            lines.append(f"Then run: {MIRROR}=mirror epigraph reference {assembly}")
        return lines


def install(shelf: Shelf, genome: Genome, *, update: bool = True) -> Outcome:
    """Download what can be had. Whatever fails leaves the earlier version in use. `update` fetches those again too."""
    if not is_built_in(genome):
        raise InputError(f"{genome.name} is no built-in assembly, so there is nothing to download. Register its files.")
    outcome, silent = Outcome(), dict[str | None, str]()
    have = [] if update else [record.role for record in shelf.records(genome)]
    for role in (role for role in ADDRESSES if role not in have):
        choices = candidates(genome.name, role)
        try:
            if choices[0].host in silent:
                raise Unreachable(silent[choices[0].host])
            outcome.installed += install_first(shelf, genome, role, choices)
        except Unreachable as error:
            outcome.problems[role] = silent[choices[0].host] = str(error)
            outcome.by_hand.append(choices[0 if genome.name in BLACKLISTS else -1])  # Those three have RefSeq Select.
        except InputError as error:
            outcome.problems[role] = str(error)
    return outcome


def install_first(shelf: Shelf, genome: Genome, role: str, choices: list[Wanted]) -> list[Record]:
    wanted, *others = choices
    with tempfile.TemporaryDirectory() as scratch:
        try:
            fetch(wanted, path := Path(scratch) / wanted.name)
        except Absent:
            if others:
                return install_first(shelf, genome, role, others)
            raise
        if not is_packed(path):
            raise InputError(f"What came as {wanted.name} is not a gzip file. It may be a proxy's error page.")
        digest, is_upstream = sha256(path), wanted.address == wanted.upstream
        if owner := next((name for name, known in BLACKLISTS.items() if known == digest), None):
            if (owner, "blacklist") != (genome.name, role):
                raise InputError(f"What came as {wanted.name} is the blacklist of {owner}.")
        elif role == "blacklist" and is_upstream and genome.name in BLACKLISTS:
            raise InputError(f"{wanted.name} does not have the checksum of ENCODE's list.")
        origin = f"downloaded from {wanted.host if is_upstream else 'a mirror'}"
        return add(shelf, genome, role, path, wanted.name, wanted.source, origin, public=True)


def register(shelf: Shelf, genome: Genome, role: str, path: Path, name: str) -> list[Record]:
    """An administrator's own file. It may be unpublished, so links that hide values hide its names."""
    if path.is_dir():
        raise InputError(f"{name} is a folder. Name the file itself.")
    return add(shelf, genome, role, path, name, name, "registered", public=False)


def add(
    shelf: Shelf, genome: Genome, role: str, path: Path, name: str, source: str, origin: str, *, public: bool
) -> list[Record]:
    given = read(path, ReadOptions(), genome, name)[0]
    if given.kind in ("sequence", "states") or (given.kind == "signal" and given.table is None):
        raise InputError(f"{name} holds no regions, so it is not the {TITLES[role]}.")
    tables = {role: checked_regions(given, role, name, genome)} if role != "genes" else genes_and_sites(given, name)
    date, records = datetime.now(UTC).date().isoformat(), []
    for part, rows in tables.items():
        attribute = replace(
            from_frame(f"{genome.name} {TITLES[part]}", rows, genome, "zero"),
            format=PUBLIC if public else "registered reference",
            checksum=given.checksum,
            remarks=(f"From {name}, {origin} on {date}.",),
        )
        records.append(Record(genome.name, part, source, date, given.checksum, rows.height))
        shelf.put(attribute, records[-1], path if public and part == role else None)
    return records


def genes_and_sites(given: Attribute, name: str) -> dict[str, pl.DataFrame]:
    models = gene_models.of(given).collect()
    usable = models.drop_nulls(["name", "strand"])
    if 2 * usable.height <= models.height:
        raise InputError(f"{name} holds no genes: its rows lack names or strands. Use a GTF, GFF3, genePred or BED.")
    sites = start_sites(usable.select("chrom", "start", "end", "name", "strand"), name).unique(maintain_order=True)
    return {"genes": gene_models.as_gene_table(usable), "tss": sites}


def checked_regions(given: Attribute, role: str, name: str, genome: Genome) -> pl.DataFrame:
    models = gene_models.of(given).collect()
    if given.format in ("gff", "genepred") or (
        models["strand"].is_not_null().all() and models["strand"].n_unique() > 1
    ):
        raise InputError(f"{name} holds genes, not the {TITLES[role]}.")
    if given.format == "cpgislands" and role != "islands":
        raise InputError(f"{name} holds CpG islands, not the {TITLES[role]}.")
    if (share := given.track.bases / sum(genome.sizes.values())) > MOST_SHARE:
        raise InputError(f"{name} covers {share:.0%} of {genome.name}, too much for the {TITLES[role]}.")
    return models.select("chrom", "start", "end", *(["name"] if models["name"].null_count() == 0 else []))
