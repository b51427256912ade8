"""A result's tracks as other genome browsers ask for them: a UCSC track hub, and sessions of IGV and igv.js."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from analysis.engine.stored import Stored
from analysis.pages import locus, paper
from analysis.pages.lane_choice import LANES
from analysis.pages.positions import ucsc_name
from analysis.pages.render import page_of
from analysis.pages.scene import Scene, of_result
from analysis.pages.sections import Focus
from analysis.plots import figures, lanes
from analysis.plots.names import distinct
from attributes.attribute import Attribute
from attributes.export import write_bigwig
from attributes.formats.bigbed_writer import columns_of, write_bigbed
from attributes.meaning import WHOLE

MOST_TRACKS = 200
SIZES_FILE = "chrom.sizes"


@dataclass(frozen=True)
class Served:
    key: str
    attribute: Attribute
    colour: str = figures.PALETTE[0]
    scale: str = ""
    """Tracks with the same one share their axis."""

    @property
    def is_signal(self) -> bool:
        return self.attribute.kind == "signal"

    @property
    def file(self) -> str:
        return f"{self.key}.{'bw' if self.is_signal else 'bb'}"

    @property
    def rgb(self) -> str:
        return ",".join(map(str, bytes.fromhex(self.colour[1:])))

    @property
    def whole(self) -> float | None:
        """Full methylation."""
        return WHOLE.get(self.attribute.methylation_scale)

    def write(self, path: Path) -> None:
        (write_bigwig if self.is_signal else write_bigbed)(self.attribute, path)


def keys_of(scene: Scene) -> list[str]:
    """The result's own tracks first."""
    keys = [key for key in scene.offers if key[1:].isdecimal()]
    return sorted(keys, key=lambda key: key[0] != "t")[:MOST_TRACKS]


def opened(scene: Scene, key: str) -> Attribute | None:
    """Browsers have the DNA themselves, and neither format can be empty."""
    attribute = scene.offers[key].open()
    if not isinstance(attribute, Attribute) or attribute.kind == "sequence" or attribute.undecided:
        return None
    return attribute if attribute.track.rows else None


def track_named(result: Stored, file: str) -> Served | None:
    scene, key = of_result(result, Focus(), None), file.partition(".")[0]
    attribute = opened(scene, key) if key in keys_of(scene) else None
    return Served(key, attribute) if attribute and Served(key, attribute).file == file else None


def served_tracks(result: Stored) -> list[Served]:
    scene = of_result(result, Focus(), None)
    tracks = {key: attribute for key in keys_of(scene) if (attribute := opened(scene, key))}
    groups = locus.groups_of(scene.focus, tracks)
    colours = figures.group_colours(groups.values())
    scales = {key: key if scene.offers[key].own_scale else lanes.scale_of(each) for key, each in tracks.items()}
    return [
        Served(
            key, each, colours.get(groups.get(key, ""), figures.PALETTE[0]), str([*scales.values()].index(scales[key]))
        )
        for key, each in tracks.items()
    ]


def first_locus(result: Stored) -> str:
    chrom, size = next(iter(result.sizes.items()))
    loci = paper.top_loci(result, [({}, page_of(result, {}))])
    return loci[0]["locus"] if loci else f"{chrom}:1-{size}"


def plain(text: str) -> str:
    """Users' text, for programs that would take it for markup or for another line."""
    return re.sub(r"[^\w .,:()+/=-]", "_", text).strip() or "unnamed"


def hub(result: Stored, title: str, tracks: list[Served]) -> str:
    """One file, with the tracks of one scale in one composite."""

    def labels(name: str, short: str | None = None) -> dict[str, Any]:
        return {"shortLabel": plain(short or name)[:60], "longLabel": plain(name)[:200]}

    stanzas: list[dict[str, Any]] = [
        {"hub": "epigraph", **labels(title, title[:17]), "useOneFile": "on", "email": "nobody@example.invalid"},
        {"genome": ucsc_name(result.genome)},
    ]
    shorts = distinct([plain(track.attribute.name) for track in tracks], 17)
    parents: dict[str, list[dict[str, Any]]] = {}
    for number, (track, short) in enumerate(zip(tracks, shorts, strict=True)):
        stanza = {"track": track.key, **labels(track.attribute.name, short.replace("…", ".."))}
        stanza |= {"bigDataUrl": f"tracks/{track.file}", "color": track.rgb, "priority": number + 1}
        if not track.is_signal:
            stanza |= {
                "type": f"bigBed {columns_of(track.attribute)}",
                "visibility": "dense" if number < LANES else "hide",
            }
            stanzas.append(stanza | ({"itemRgb": "on"} if track.attribute.labels else {}))
            continue
        look = {"autoScale": "group", "alwaysZero": "on", "windowingFunction": "maximum"}
        if track.whole:
            look = {"autoScale": "off", "viewLimits": f"0:{track.whole}", "graphTypeDefault": "points"}
        parent = {"track": f"scale{track.scale}", "compositeTrack": "on", **labels(track.attribute.meaning.words)}
        parent |= {"type": "bigWig", "visibility": "full", "maxHeightPixels": "128:48:8", **look}
        child = stanza | {"type": "bigWig", "parent": f"scale{track.scale} {'on' if number < LANES else 'off'}"}
        parents.setdefault(track.scale, [parent]).append(child)
    stanzas += [stanza for family in parents.values() for stanza in family]
    return "\n".join("".join(f"{key} {value}\n" for key, value in stanza.items()) for stanza in stanzas)


def web_session(result: Stored, tracks: list[Served], base: str) -> dict[str, Any]:
    """For igv.js and the IGV web application. `base` is the address of the link."""

    def described(track: Served) -> dict[str, Any]:
        shared = {"name": plain(track.attribute.name), "url": f"{base}tracks/{track.file}"}
        shared |= {} if track.attribute.labels else {"color": f"rgb({track.rgb})"}
        if not track.is_signal:
            return shared | {"type": "annotation", "format": "bigbed", "displayMode": "COLLAPSED", "height": 40}
        look: dict[str, Any] = {"autoscaleGroup": f"scale{track.scale}", "windowFunction": "max"}
        if track.whole:
            look = {"autoscale": False, "min": 0, "max": track.whole, "graphType": "points"}
        return shared | {"type": "wig", "format": "bigwig"} | look

    own = {"reference": {"id": "epigraph", "name": "Chromosomes", "format": "chromsizes", "url": base + SIZES_FILE}}
    genome = {"genome": ucsc_name(result.genome)} if result.genome else own
    return genome | {"locus": first_locus(result), "tracks": [described(track) for track in tracks[:LANES]]}


def desktop_session(result: Stored, tracks: list[Served], base: str) -> bytes:
    genome = ucsc_name(result.genome) or base + SIZES_FILE
    session = ElementTree.Element("Session", genome=genome, locus=first_locus(result), version="8")
    resources = ElementTree.SubElement(session, "Resources")
    panel = ElementTree.SubElement(session, "Panel", name="DataPanel")
    for track in tracks[:LANES]:
        address, name = f"{base}tracks/{track.file}", plain(track.attribute.name)
        ElementTree.SubElement(resources, "Resource", path=address, name=name)
        look = {"autoscaleGroup": f"scale{track.scale}", "windowFunction": "max"} if track.is_signal else {}
        if track.whole:
            look = {"autoScale": "false", "renderer": "SCATTER_PLOT"}
        drawn = ElementTree.SubElement(panel, "Track", look, id=address, name=name, color=track.rgb)
        if track.whole:
            ElementTree.SubElement(
                drawn, "DataRange", minimum="0", maximum=str(track.whole), baseline="0", type="LINEAR"
            )
    return ElementTree.tostring(session, "utf-8", xml_declaration=True)
