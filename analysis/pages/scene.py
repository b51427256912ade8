"""What a locus view can draw: of a result, or of tracks in the library.

A URL names lanes by keys: i0 is the first input, t0 the first track of the result, c0 its first curve, and a track
of the library goes by its id.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

import polars as pl

from analysis.engine.outputs import LABELLING
from analysis.engine.stored import Stored
from analysis.pages.sections import Focus
from attributes.attribute import Attribute
from attributes.genome import Genome
from attributes.placement import spelt_as
from attributes.references.shelf import Shelf

GENES, ISLANDS = "genes", "islands"
MASKS = ("include", "exclude")


class Library(Protocol):
    """The tracks that a signed-in reader may add."""

    def names(self, genome: str | None) -> dict[str, str]:
        """By id, those that fit a genome."""

    def open(self, key: str) -> Attribute: ...


@dataclass(frozen=True)
class Offer:
    """A lane that is read only if it is shown."""

    name: str
    open: Callable[[], Attribute | pl.LazyFrame]
    own_scale: bool = False
    """Whether its numbers are of a kind of their own, unless it says what they measure."""
    is_annotation: bool = False
    scaled_like: str | None = None
    """The key of a lane whose scale it shares all the same."""


@dataclass(frozen=True)
class Mask:
    label: str
    regions: Attribute
    outside: bool = False
    """Whether it is the bases outside the regions."""


@dataclass
class Scene:
    sizes: dict[str, int]
    genome: Genome | None
    assembly: str | None
    """The genome's name, also of one that is not built in."""
    focus: Focus = field(default_factory=Focus)
    offers: dict[str, Offer] = field(default_factory=dict)
    paged: list[str] = field(default_factory=list)
    staying: list[str] = field(default_factory=list)
    """These two are the lanes to show unless the URL says otherwise. The first may take several pages."""
    masks: list[Mask] = field(default_factory=list)
    in_library: list[str] = field(default_factory=list)
    reveal: bool = True
    """Whether the reader may see private annotations."""

    def placed(self, attribute: Attribute) -> Attribute:
        return spelt_as(attribute, self.sizes, self.genome)

    def add_library(self, library: Library) -> None:
        def opened(key: str) -> Attribute:
            return self.placed(library.open(key))

        for key, name in library.names(self.assembly).items():
            self.offers[key] = Offer(name, partial(opened, key))
            self.in_library.append(key)

    def add_installed(self, installed: Mapping[str, Attribute], blacklist: str | None = "Blacklist") -> None:
        """Genes and islands unless it has its own, and the stretches in which any track misleads."""
        for key in (ISLANDS, GENES):
            if key in installed and key not in self.offers:
                self.offers[key] = Offer(installed[key].name, partial(self.placed, installed[key]), False, key == GENES)
                self.staying.append(key)
        self.staying.sort(key=lambda key: key == GENES)
        labels = {"gaps": "Assembly gap", "blacklist": blacklist}
        self.masks += [Mask(label, installed[role]) for role, label in labels.items() if label and role in installed]


def of_library(tracks: list[Attribute], library: Library, shelf: Shelf) -> Scene:
    """On the first genome that any of the tracks has. Without one, chromosomes end with their last rows."""
    genome = next((track.genome for track in tracks if track.genome), None)
    sizes = dict(genome.sizes) if genome else {}
    for track in () if genome else tracks:
        spelt = spelt_as(track, sizes, None)
        sizes |= {chrom: max(spelt.length_of(chrom), sizes.get(chrom, 0)) for chrom in spelt.last_bases | spelt.sizes}
    scene = Scene(sizes, genome, genome.name if genome else None)
    scene.add_library(library)
    scene.add_installed(shelf.opened(genome))
    return scene


def of_result(result: Stored, focus: Focus, library: Library | None) -> Scene:
    provenance = result.report["provenance"]
    scene = Scene(result.sizes, result.genome, provenance["genome"], focus, reveal=result.reveal)
    keys, rows = {}, provenance["inputs"]
    for number, row in enumerate(rows):
        if result.may_open(row["name"]) and row["role"] not in LABELLING:
            keys[row["name"]] = key = f"i{number}"
            scene.offers[key] = Offer(row["name"], partial(result.open_input, row["name"]))
    usual = [row["name"] for row in rows if row["role"] not in MASKS] if focus.inputs is None else focus.inputs
    inputs = [keys[name] for name in dict.fromkeys(usual) if name in keys]
    files = {}
    for number, (file, name) in enumerate(result.report["tracks"].items()):
        if result.allows(file):
            files[file] = key = f"t{number}"
            like = keys.get(focus.scaled_like.get(file, ""))
            scene.offers[key] = Offer(name, partial(result.track, file), own_scale=True, scaled_like=like)
    produced = [files[file] for file in (files if focus.tracks is None else focus.tracks) if file in files]
    # A few tracks of the result stay on every page. Many come first, and are paged like the inputs.
    scene.paged, scene.staying = (inputs, produced) if len(produced) <= 4 else (produced + inputs, [])
    for number, (label, table) in enumerate(focus.curves.items()):
        scene.offers[f"c{number}"] = Offer(label, table.lazy)
        scene.staying.append(f"c{number}")
    for key, role in ((ISLANDS, "islands"), (GENES, "annotation")):
        if (name := result.parameters.get(role)) and result.may_open(name):
            scene.offers[key] = Offer(name, partial(result.open_input, name), False, key == GENES)
            scene.staying.append(key)
    for role in MASKS:
        if (name := result.parameters[role]) and result.may_open(name):
            label = f"Left out: outside {name}" if role == "include" else f"Left out: {name}"
            scene.masks.append(Mask(label, result.open_input(name), role == "include"))
    if unsequenced := result.unsequenced():
        scene.masks.append(Mask("Left out: unsequenced DNA", unsequenced))
    excluded = result.references.get(result.parameters["exclude"], "")
    installed = result.installed
    if GENES in installed and GENES in scene.offers and installed[GENES].name != scene.offers[GENES].name:
        # Its annotation may be anything, such as enhancers. The genes can be searched and added all the same.
        scene.offers["reference"] = Offer(installed[GENES].name, partial(scene.placed, installed[GENES]), False, True)
    scene.add_installed(installed, None if excluded.startswith("@blacklist") else "Blacklist (not left out)")
    if library:
        scene.add_library(library)
    return scene
