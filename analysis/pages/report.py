"""The offline report: a result's main pages and top loci in one file that needs no network."""

from markupsafe import Markup

from analysis.engine.stored import Stored
from analysis.pages import assets
from analysis.pages.paper import Drawn, main_pages
from analysis.pages.render import page_html, templates
from analysis.pages.sections import link


def offline_report(result: Stored) -> str:
    return one_file(result, main_pages(result, {}))


def one_file(result: Stored, drawn: Drawn) -> str:
    pages = {link(query): page_html(result, page, query, offline=True) for query, page in drawn}
    loci = {link(query): page.title for query, page in drawn if "locus" in query}
    sources = {
        "style": assets.STATIC / "site.css",
        "plotly": assets.plotly_folder() / "plotly.min.js",
        **{name: assets.STATIC / f"{name}.js" for name in ("figures", "export", "offline")},
    }
    inlined = {
        name: Markup(path.read_text("utf-8").replace("</script", "<\\/script")) for name, path in sources.items()
    }
    return templates().get_template("offline.html").render(title=result.kind.title, pages=pages, loci=loci, **inlined)
