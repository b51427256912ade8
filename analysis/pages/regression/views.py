"""The pages of a regression: a summary, then one method, chromosome or window size, and the features."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from analysis.engine.stored import Stored
from analysis.methods.regression.names import prediction_name, table_name
from analysis.methods.regression.params import NAMES
from analysis.methods.regression.summary import Summary
from analysis.pages.pair import PairView
from analysis.pages.regression import plots
from analysis.pages.regression.overlay import MEASURED, PREDICTED, overlay, segments, thinned
from analysis.pages.sections import Choices, Facts, Focus, Links, Page, Section, Selection, Table, Text, chosen, link
from analysis.plots import figures
from analysis.plots.genome import overview
from analysis.plots.heatmap import as_matrix
from analysis.text import words

FEATURE_LANES = 9
FOLDS = {"chromosome": "by chromosome", "block": "by block", "random": "random (optimistic)"}


@dataclass
class MethodView(PairView):
    """correlate's pages, for the target and one method's held-out prediction."""

    def table(self, name: str) -> pl.LazyFrame:
        return self.result.table(self.stored_as(name))

    def has(self, name: str) -> bool:
        return super().has(self.stored_as(name))

    def stored_as(self, name: str) -> str:
        return table_name(name, self.address["method"], self.result.summary["best_method"])

    @property
    def title(self) -> str:
        return NAMES[self.address["method"]]


def method_of(result: Stored[Summary], selection: Selection) -> str:
    return chosen(selection, "method", result.summary["methods"], result.summary["best_method"])


def view_of(result: Stored[Summary], method: str) -> MethodView:
    target = result.summary["target"]
    return MethodView(result, target, prediction_name(method, target), {"view": "method", "method": method})


def page(result: Stored[Summary], selection: Selection) -> Page:
    return PAGES[chosen(selection, "view", list(PAGES))](result, selection)


def report_pages(result: Stored[Summary]) -> Iterator[dict[str, Any]]:
    best = view_of(result, result.summary["best_method"])
    yield {"view": "features"}
    yield from best.report_pages()
    yield from (view_of(result, method).address for method in result.summary["methods"])
    yield from ({"view": view} for view in ("chromosome", "size"))


def focus(result: Stored[Summary], selection: Selection) -> Focus:
    method, target = method_of(result, selection), result.summary["target"]
    windows = view_of(result, method).focus(selection)

    def sections(chrom: str, start: int, end: int) -> list[Section]:
        rows = thinned(result.table("predictions"), chrom, start, end, "observed", method)
        drawn = [
            segments(rows, "observed", "Measured", MEASURED),
            segments(rows, method, f"{NAMES[method]}, held out", PREDICTED),
        ]
        help_line = "Each value is predicted by a model that was not trained on it."
        return [overlay(drawn, target, chrom, start, end, help_line)] if rows.height else []

    return replace(
        windows,
        inputs=[target, *leading_inputs(result, method)],
        tracks=["held_out.bw", "residual.bw"] if method == result.summary["best_method"] else [],
        scaled_like={"held_out.bw": target},
        scatter=None,
        sections=sections if result.allows("predictions") else None,
        trail=windows.trail if "method" in selection else {},
    )


def leading_inputs(result: Stored[Summary], method: str) -> list[str]:
    """The features to draw: those that matter most, few enough to share a screen with the target."""
    names = result.table("features").collect()["feature"].to_list()
    ranked = result.table("importance").filter(method=method).collect()["feature"].to_list()

    def rank(name: str) -> int:
        listed_as = name if name in ranked else f"{name} (as a whole)"
        return ranked.index(listed_as) if listed_as in ranked else 0

    return sorted(names, key=rank)[:FEATURE_LANES]


def warnings(result: Stored[Summary]) -> list[Section]:
    return [Text("", text, warning=True) for text in result.summary["warnings"]]


def summary_page(result: Stored[Summary], selection: Selection) -> Page:
    summary = result.summary
    best = view_of(result, method := summary["best_method"])
    methods = result.table("methods").collect()
    facts = {
        "Best method": best.title,
        "Held-out R²": round(methods.filter(method=method)["r2"].item(), 3),
        "Held-out r": summary["r"] and round(summary["r"], 3),
        f"Bins of {words.bases(summary['bin_size'])}" if summary["bin_size"] else "Data points": summary["n"],
        "Rounds of testing": f"{summary['folds']}, {FOLDS[summary['cv']]}",
    }
    others = {
        "By method": link(best.address),
        "By chromosome": link(view="chromosome"),
        "By window size": link(view="size"),
        "Features and coefficients": link(view="features"),
    }
    cells = result.table("chromosomes").collect()
    errors = "Where the observed value lies furthest from the held-out prediction."
    sections = [
        *warnings(result),
        Facts("", facts),
        Links("", others),
        *plots.observed_against_predicted(result, method),
        plots.importance(result, method),
        plots.scores(methods),
        plots.chromosomes_by_method(cells, summary["methods"], main_chromosomes(result)),
    ]
    if result.allows("_overview"):
        sections.append(overview(result, result.table("_overview"), "Observed − predicted", {}))
    if best.has("regions"):
        sections.append(
            replace(best.regions_table(best.table("regions")), title="Where the fit is unusually poor or good")
        )
    if result.allows("extremes"):
        sections.append(Table("Largest errors", result.table("extremes"), of="extremes", help=errors))
    sections.append(methods_table(methods, summary))
    if cells["chrom"].n_unique() > 1:
        ranges = methods.select("method", "^(r|rss)_(min|mean|max)$")
        sections.append(Table("Range over chromosomes", ranges, of="methods", folded=True))
    return Page("How well the target is predicted", sections)


def methods_table(methods: pl.DataFrame, summary: Summary) -> Table:
    shown = methods.select(
        "method",
        pl.Series("r2", methods["r2"].to_numpy().round(3) + 0),
        pl.col("training_r2", "r").round(3),
        pl.col("rss", "rmse", "folds_won"),
        detail=pl.when(method="best_feature").then(pl.lit(summary["best_feature"])).otherwise("detail"),
    )
    help_line = (
        "Held-out scores; the best method has the least squared error (RSS). Each round of testing picks "
        "its own best single feature; the one named is best over all the data."
    )
    return Table(
        "Scores of all methods",
        shown,
        link=lambda row: link(view="method", method=row["method"]) if row["method"] in summary["methods"] else None,
        of="methods",
        help=help_line,
        folded=True,
    )


def main_chromosomes(result: Stored[Summary]) -> list[str]:
    amounts = result.table("chromosomes").filter(method="mean").select("chrom", "n").collect()
    return figures.main_chromosomes(dict(amounts.iter_rows()), result.sizes)


def method_page(result: Stored[Summary], selection: Selection) -> Page:
    view = view_of(result, method := method_of(result, selection))
    choices = Choices("Method", "method", {name: NAMES[name] for name in result.summary["methods"]}, method)
    windows = view.page(selection)
    if "chrom" in selection:
        return replace(windows, sections=[choices, *windows.sections])
    row = result.table("methods").filter(method=method).collect().row(0, named=True)
    facts = {"Held-out R²": "r2", "Training R²": "training_r2", "Held-out r": "r", "Typical error": "rmse"}
    sections = [
        choices,
        Facts("", {label: row[key] for label, key in facts.items()}),
        *plots.observed_against_predicted(result, method),
        plots.importance(result, method),
        *(section for section in windows.sections if not isinstance(section, Facts) and section.title != "Chromosomes"),
        chromosomes_table(result.table("chromosomes").filter(method=method).drop("method")),
    ]
    if result.allows("folds"):
        help_line = "Each round's held-out error, with any penalty or kernel width that its training rows chose."
        folds = result.table("folds").filter(method=method).drop("method").collect()
        empty = [name for name in ("chrom", "tuned") if folds[name].is_null().all()]
        sections.append(Table("Rounds of testing", folds, hidden=empty, of="folds", help=help_line, folded=True))
    detail = f" ({row['detail']})" if row["detail"] else ""
    return Page(view.title, sections, lead=f"{result.summary['target']} against its held-out prediction{detail}.")


def chromosomes_table(scores: pl.LazyFrame) -> Table:
    help_line = "Held-out scores."
    if "rss" in scores.collect_schema():
        error = pl.col("rss") / pl.col("n")
        marks = pl.when(error == error.min()).then(pl.lit("lowest")).when(error == error.max()).then(pl.lit("highest"))
        scores = scores.with_columns(error=pl.when(pl.len() > 1).then(marks))
        help_line = "Held-out scores, with the lowest and highest error per data point marked."
    return Table(
        "Chromosomes",
        scores,
        lambda row: link(view="chromosome", chrom=row["chrom"]),
        of="_marked_scores",
        folded=True,
        help=help_line,
    )


def window_cells(result: Stored[Summary]) -> pl.DataFrame:
    """The distributions of all methods' windows."""
    tables = [
        view_of(result, method).table("distributions").select(pl.lit(method).alias("method"), pl.exclude("a", "b"))
        for method in result.summary["methods"]
    ]
    return pl.concat(tables).collect()


def cells_sections(
    title: str, cells: pl.DataFrame, key: str, labels: dict[Any, str], address: dict[str, Any], methods: list[str]
) -> list[Section]:
    if cells.is_empty():
        reason = "No window here has 10 data points with variation. Try larger windows or smaller bins."
        return [Text("Windows", reason, warning=True)]
    return [
        plots.windows_by_method(title, cells, key, labels, methods, address),
        Table(
            "Windows",
            cells,
            link=lambda row: link(view="method", method=row["method"], chrom=row["chrom"], size=row["size"]),
            of="_windows_by_method",
            help="The heatmap's numbers.",
            folded=True,
        ),
    ]


def chromosome_page(result: Stored[Summary], selection: Selection) -> Page:
    main, methods = main_chromosomes(result), result.summary["methods"]
    chrom = chosen(selection, "chrom", list(result.sizes), main[0])
    cells = window_cells(result).filter(chrom=chrom)
    sizes = {size: words.bases(size) for size in cells["size"].unique().sort()}
    sections = [
        Choices("Chromosome", "chrom", {name: name for name in [*main, chrom]}, chrom),
        Table(
            "Methods",
            result.table("chromosomes").filter(chrom=chrom).drop("chrom"),
            of="chromosomes",
            help="Held-out scores on this chromosome.",
            empty="No data point lies on this chromosome.",
        ),
        *cells_sections("Window size by method", cells, "size", sizes, {"chrom": chrom}, methods),
    ]
    return Page(f"All methods on {chrom}", sections)


def size_page(result: Stored[Summary], selection: Selection) -> Page:
    cells, methods = window_cells(result), result.summary["methods"]
    sizes = cells["size"].unique().sort().to_list()
    if not sizes:
        return Page("Windows", cells_sections("", cells, "chrom", {}, {}, methods))
    size = chosen(selection, "size", sizes, result.summary["recommended_size"])
    cells = cells.filter(size=size)
    chroms = figures.main_chromosomes(dict(cells.select("chrom", "count").iter_rows()), result.sizes)
    sections = [
        Choices("Window size", "size", {size: words.bases(size) for size in sizes}, size),
        *cells_sections(
            "Chromosome by method", cells, "chrom", {name: name for name in chroms}, {"size": size}, methods
        ),
    ]
    return Page(f"All methods in windows of {words.bases(size)}", sections)


def features_page(result: Stored[Summary], selection: Selection) -> Page:
    method, methods = method_of(result, selection), result.summary["methods"]
    importance = result.table("importance").collect()
    ranked = importance.filter(method=method)["feature"].to_list()
    values = as_matrix(importance.select("method", "feature", "importance"), methods, ranked)
    sections: list[Section] = [
        Choices("Method", "method", {name: NAMES[name] for name in methods}, method),
        replace(plots.importance(result, method), half=False),
        Table(
            "Importance by method",
            pl.DataFrame({"feature": ranked, **dict(zip(methods, values.round(4) + 0, strict=True))}),
            of="_importance_by_method",
            help="The held-out R² that each method loses when a feature is shuffled. It can exceed the R² itself.",
        ),
        *coefficient_sections(result, selection),
        Table("Inputs", result.table("features"), of="features", help="Data points that lack a feature are left out."),
    ]
    return Page("Features and coefficients", sections)


def coefficient_sections(result: Stored[Summary], selection: Selection) -> list[Section]:
    if not result.allows("_coefficients") or (standardised := result.table("_coefficients").collect()).is_empty():
        return []
    sections: list[Section] = []
    chrom = None
    if chroms := standardised["chrom"].drop_nulls().unique(maintain_order=True).to_list():
        chrom = chosen(selection, "chrom", chroms)
        sections.append(Choices("Model of chromosome", "chrom", {name: name for name in chroms}, chrom))
    here = pl.col("chrom").eq_missing(chrom)
    sections.append(plots.coefficients(standardised.filter(here)))
    if (path := result.table("lasso_path").filter(here).collect())["standardised"].ne(0).any():
        sections.append(replace(plots.lasso_path(path), folded=True))
    if result.allows("coefficients"):
        help_line = "A coefficient is in units of the target per unit of the feature."
        rows = result.table("coefficients").filter(here)
        sections.append(
            Table("All coefficients", rows, hidden=("chrom",), of="coefficients", help=help_line, folded=True)
        )
    return sections


PAGES = {
    "summary": summary_page,
    "method": method_page,
    "chromosome": chromosome_page,
    "size": size_page,
    "features": features_page,
}
