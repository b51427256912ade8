"""Figures as a browser has drawn them, turned into PDF files and packed.

As a program, it takes a form and named figures as JSON on its input, and writes the file or else a complaint.
"""

import html
import io
import json
import re
import sys
import zipfile
from xml.etree import ElementTree

from vl_convert import svg_to_pdf

from attributes.destinations import file_name
from attributes.errors import InputError

SVG = "{http://www.w3.org/2000/svg}"
DRAWING = {
    "svg",
    "g",
    "defs",
    "desc",
    "clipPath",
    "path",
    "rect",
    "line",
    "circle",
    "text",
    "tspan",
    "linearGradient",
    "stop",
}
"""All that a figure needs. Other elements could name a file or an address, or multiply the work."""
DEEPEST = 30
POINTS_PER_PIXEL = 0.75


def checked(svg: str) -> ElementTree.Element:
    """A figure may come from anyone who has a share link."""
    try:
        root = ElementTree.fromstring(svg) if svg.startswith("<svg") else None  # So it declares no entities.
    except ElementTree.ParseError:
        root = None
    if root is None:
        raise InputError("That is not a figure in SVG.")
    level = [root]
    for _ in range(DEEPEST):
        if others := {each.tag.removeprefix(SVG) for each in level} - DRAWING:
            raise InputError(f"A figure cannot hold {min(others)[:40]} elements.")
        level = [child for each in level for child in each]
    if level or not all(re.fullmatch(r"\d{1,5}(\.\d+)?", root.get(side, "")) for side in ("width", "height")):
        raise InputError("That figure has no size, or is nested too deeply.")
    return root


def as_pdf(svg: str) -> bytes:
    """With its fonts embedded, and as large as the SVG prints."""
    root = checked(svg)
    root.set("viewBox", f"0 0 {root.get('width')} {root.get('height')}")
    for side in ("width", "height"):
        root.set(side, str(float(root.attrib[side]) * POINTS_PER_PIXEL))
    try:
        return svg_to_pdf(ElementTree.tostring(root, encoding="unicode"))
    except ValueError:
        raise InputError("That figure cannot be turned into a PDF.") from None


def bundle(figures: list[tuple[str, str]]) -> bytes:
    """A zip that holds each named SVG, numbered, its PDF, and the captions of all."""
    captions = []
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number, (name, svg) in enumerate(figures, 1):
            for ending, content in (("pdf", as_pdf(svg)), ("svg", svg.encode())):
                archive.writestr(f"{number:02}_{file_name(name).strip('_')}.{ending}", content)
            captions.append(f"{number:02}. {html.unescape(svg.partition('<desc>')[2].partition('</desc>')[0])}\n")
        archive.writestr("captions.txt", "\n".join(captions))
    return packed.getvalue()


if __name__ == "__main__":
    form, figures = json.load(sys.stdin.buffer)
    try:
        sys.stdout.buffer.write(bundle(figures) if form == "zip" else as_pdf(figures[0][1]))
    except InputError as error:
        sys.stdout.buffer.write(str(error).encode())
        sys.exit(2)
