"""Figures for papers, and the locus view's controls, in Chromium."""

import io
import re
import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect

from analysis.engine.demo import write_demo
from analysis.engine.kind import all_kinds
from analysis.pages.paper import figures_page
from analysis.plots import vectors
from attributes.errors import InputError
from tests.support import needs
from tests.support.browser import drawn
from tests.support.experiments import count_tracks, counts
from tests.support.running import analyse

SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="400" height="200">{}</svg>'


@pytest.mark.parametrize(
    "svg",
    [
        SVG.format('<image href="picture.png" width="9" height="9"/>'),
        SVG.format('<g><use href="#a"/></g>'),
        SVG.format("<g>" * 40 + "</g>" * 40),
        '<!DOCTYPE svg [<!ENTITY a "b">]>' + SVG.format(""),
        SVG.replace("400", "1e9"),
        SVG[:-3],
    ],
)
def test_only_plain_drawings_are_converted(svg):
    with pytest.raises(InputError):
        vectors.as_pdf(svg)


def test_a_refused_figure_is_explained(owner):
    answer = owner.browser.post("/library/figures", {"figure": io.BytesIO(SVG.format("<script/>").encode())})
    assert answer.status_code == 400 and "cannot hold script" in answer.text


def require_vectors(svg, pdf):
    root = ElementTree.fromstring(svg)
    assert b"<image" not in svg and not re.search(rb"/Subtype ?/Image", pdf) and b"/FontFile" in pdf
    assert root.get("viewBox") == f"0 0 {root.get('width')} {root.get('height')}"
    page = [float(side) for side in re.search(rb"/MediaBox ?\[0 0 ([\d.]+) ([\d.]+)\]", pdf).groups()]
    assert page == [0.75 * float(root.get(side)) for side in ("width", "height")]


def figures_in(content):
    archive = zipfile.ZipFile(content)
    figures = {name[:-4]: archive.read(name) for name in archive.namelist() if name.endswith(".svg")}
    for name, svg in figures.items():
        require_vectors(svg, archive.read(f"{name}.pdf"))
    return figures


@pytest.mark.slow
def test_the_command_line_writes_every_figure(cli, tmp_path):
    needs.program("chromium", "chromium-browser", "google-chrome")
    _, params = write_demo(all_kinds()["correlate"], tmp_path)
    cli("correlate", "--tracks", *params["tracks"], "--out", tmp_path / "out", "--figures")
    names = list(figures_in(tmp_path / "out/figures.zip"))
    assert names[0] == "01_all_pairs" and sum(bool(re.match(r"\d+_chr\d", name)) for name in names) == 8
    captions = zipfile.ZipFile(tmp_path / "out/figures.zip").read("captions.txt").decode()
    assert captions.startswith("01. All pairs. ") and "The dotted line is r" in captions and "Click" not in captions
    assert "?." not in captions and "point at" not in captions


def test_a_figure_that_two_pages_share_is_given_once(tmp_path):
    tracks = count_tracks(counts(np.random.default_rng(0), sites=500)[0], condition=list("AAABBB"))
    page = figures_page(analyse(tmp_path, "correlate", tracks=tracks, windows="no"), {})
    assert sum(section.title.startswith("Principal components") for section in page.sections) == 1


def demo(site, page, kind):
    page.goto(site.link)
    return site.example(kind)["url"]


def saved(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.path()


# Both pictures of a figure's first heatmap, at the middle of each cell: Plotly's bitmap, and our shapes.
COLOURS = """async (plot) => {
    const {data, layout} = specOf(plot), copy = document.body.appendChild(document.createElement("div"));
    await Plotly.newPlot(copy, data, layout);
    const {x, y, z} = copy.calcdata[0][0], {xaxis, yaxis} = copy._fullLayout;
    const middle = (axis, edges, at) => axis._offset + (axis.c2p(edges[at]) + axis.c2p(edges[at + 1])) / 2;
    const found = [], bitmap = Plotly.Snapshot.toSVG(copy);
    copy.remove();
    for (const svg of [bitmap, await vectorOf(plot)]) {
        const image = new Image(), pen = new OffscreenCanvas(layout.width, layout.height).getContext("2d");
        image.src = URL.createObjectURL(new Blob([svg.replace(/<text.*?<\\/text>/g, "")], {type: "image/svg+xml"}));
        await image.decode();
        pen.drawImage(image, 0, 0);
        const pixel = (i, j) => [...pen.getImageData(middle(xaxis, x, i), middle(yaxis, y, j), 1, 1).data];
        found.push(z.flatMap((cells, row) => Array.from(cells, (_, column) => pixel(column, row)).flat()));
    }
    return found;
}"""


@pytest.mark.slow
@pytest.mark.xdist_group("site")
def test_heatmaps_are_shapes_in_the_same_colours_and_labels_reach_the_download(site, page):
    url = demo(site, page, "correlate")
    page.goto(url + "?a=0&b=1")
    drawn(page)
    theirs, ours = page.get_by_role("img", name="Chromosome by window size").evaluate(COLOURS)
    assert ours == pytest.approx(theirs, abs=3) and len(set(theirs)) > 8
    require_vectors(*(saved(page, page.get_by_role("button", name=form).first).read_bytes() for form in ("SVG", "PDF")))
    assert saved(page, page.get_by_role("button", name="PNG").first).read_bytes().startswith(b"\x89PNG")

    page.get_by_text("Download", exact=False).first.click()
    page.get_by_role("link", name="Figures for a paper").click()
    page.get_by_text("Label the tracks").click()
    page.get_by_label("Label for simulated_mark_a").fill("ERα <treated>")
    with page.expect_navigation():
        page.get_by_role("button", name="Apply").click()
    drawn(page)
    figures = figures_in(saved(page, page.get_by_role("button", name="Download all")))
    assert len(figures) == page.locator(".plot").count() > 10
    for svg in (figures["01_all_pairs"], [*figures.values()][-1]):
        texts = list(ElementTree.fromstring(svg).itertext())
        assert "ERα <treated>" in texts and "simulated_mark_a" not in texts


@pytest.mark.slow
@pytest.mark.xdist_group("site")
def test_lanes_are_added_moved_and_hidden_and_a_click_gives_values(site, page):
    def labels():
        drawn(page)
        found = page.get_by_role("img", name="Tracks", exact=True).locator(".annotation-text").all_text_contents()
        return [label.removeprefix("simulated_mark_") for label in found if label.startswith("simulated_mark_")]

    def press(name):
        with page.expect_navigation():
            page.get_by_role("button", name=name).click()

    page.goto(demo(site, page, "correlate") + "?a=0&b=1&locus=chr1:1-100000")
    assert labels() == ["a", "b"]
    page.get_by_text("Add, order, hide").click()
    page.get_by_label("A track to add").select_option("i2")
    press("Apply")
    press("Down: simulated_mark_a")
    assert labels() == ["b", "a", "c"]
    press("Hide: simulated_mark_b")
    page.get_by_role("link", name="Zoom in").click()
    page.reload()
    assert labels() == ["a", "c"]

    plot = page.get_by_role("img", name="Tracks", exact=True)
    place = "(plot) => ({x: plot._fullLayout.xaxis._offset + plot._fullLayout.xaxis.l2p(40000), y: 100})"
    with page.expect_navigation():
        plot.click(position=plot.evaluate(place))
    expect(page.locator("#s-values_at_one_position")).to_contain_text(re.compile(r"At chr1:(39,9|40,0)\d\d"))
    assert labels() == ["a", "c"]
    plot.hover(position={"x": 300, "y": 100})
    box = plot.bounding_box()
    with page.expect_navigation():
        page.mouse.down()
        page.mouse.move(box["x"] + 600, box["y"] + 100, steps=5)
        page.mouse.up()
    assert labels() == ["a", "c"] and "at=" not in page.url
