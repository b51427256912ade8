"""The offline report: a result's main pages in one file that needs no network."""

from concurrent.futures import ThreadPoolExecutor

from markupsafe import Markup

from analysis.engine.stored import Stored
from analysis.pages import assets
from analysis.pages.render import page_html, page_of, templates
from analysis.pages.sections import link


def offline_report(result: Stored) -> str:
    kind = result.kind
    views = kind.module("views")
    selections: list[dict] = [{}, *(views.report_pages(result) if hasattr(views, "report_pages") else ())]
    queries = [{key: str(value) for key, value in selection.items()} for selection in selections]
    with ThreadPoolExecutor(2) as pool:
        drawn = pool.map(lambda query: page_html(result, page_of(result, query), query, offline=True), queries)
        pages = dict(zip(map(link, queries), drawn, strict=True))
    sources = {
        "style": assets.STATIC / "site.css",
        "plotly": assets.plotly_folder() / "plotly.min.js",
        "figures": assets.STATIC / "figures.js",
        "offline": assets.STATIC / "offline.js",
    }
    inlined = {
        name: Markup(path.read_text("utf-8").replace("</script", "<\\/script")) for name, path in sources.items()
    }
    return templates().get_template("offline.html").render(title=kind.title, pages=pages, **inlined)
