"""The pages of a regression: a summary, then one method, chromosome or window size, and the features."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from analysis.engine.stored import Stored
from analysis.methods.regression.names import prediction_name, table_name
from analysis.methods.regression.params import LABELS
from analysis.pages.pair import PairView
from analysis.pages.regression import plots
from analysis.pages.regression.overlay import MEASURED, PREDICTED, overlay, segments, thinned
from analysis.pages.sections import (
    Choices,
    Facts,
    Figure,
    Focus,
    Links,
    Page,
    Section,
    Selection,
    Table,
    Text,
    chosen,
    link,
)
from analysis.plots import figures
from analysis.plots.genome import overview
from analysis.text import words

FEATURE_LANES = 9
FOLDS = {"chromosome": "by chromosome", "block": "by block", "random": "random (optimistic)"}
WINDOW_HELP = (
    "Mean r ± standard deviation (number of windows) between the target and each method's held-out prediction. "
    "★ marks each row's best. Click a cell to see its windows."
)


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
        return LABELS[self.address["method"]].removeprefix("the ").capitalize()


def method_of(result: Stored, selection: Selection) -> str:
    return chosen(selection, "method", result.summary["methods"], result.summary["best_method"])


def view_of(result: Stored, method: str) -> MethodView:
    target = result.summary["target"]
    return MethodView(result, target, prediction_name(method, target), {"view": "method", "method": method})


def page(result: Stored, selection: Selection) -> Page:
    return PAGES[chosen(selection, "view", list(PAGES))](result, selection)


def report_pages(result: Stored) -> Iterator[dict[str, Any]]:
    best = view_of(result, result.summary["best_method"])
    yield {"view": "features"}
    yield from best.report_pages()
    yield from (view_of(result, method).address for method in result.summary["methods"])
    yield from ({"view": view} for view in ("chromosome", "size"))


def focus(result: Stored, selection: Selection) -> Focus:
    method, target = method_of(result, selection), result.summary["target"]
    windows = view_of(result, method).focus(selection)

    def sections(chrom: str, start: int, end: int) -> list[Section]:
        rows = thinned(result.table("predictions"), chrom, start, end, "observed", method)
        traces = [
            segments(rows, "observed", "Measured", MEASURED),
            segments(rows, method, f"Predicted by {method}, held out", PREDICTED),
        ]
        help_line = "Each value is predicted by a model that was not trained on it."
        return [overlay(traces, target, chrom, start, end, help_line)] if rows.height else []

    return replace(
        windows,
        inputs=[target, *leading_inputs(result, method)],
        tracks=["held_out.bw", "residual.bw"] if method == result.summary["best_method"] else [],
        scatter=None,
        sections=sections if result.allows("predictions") else None,
        trail=windows.trail if "method" in selection else {},
    )


def leading_inputs(result: Stored, method: str) -> list[str]:
    """The features to draw: those that matter most, few enough to share a screen with the target."""
    names = result.table("features").collect()["feature"].to_list()
    ranked = result.table("importance").filter(method=method).collect()["feature"].to_list()

    def rank(name: str) -> int:
        own = name if name in ranked else f"{name} (as a whole)"
        return ranked.index(own) if own in ranked else 0

    return sorted(names, key=rank)[:FEATURE_LANES]


def warnings(result: Stored) -> list[Section]:
    return [Text("", text, warning=True) for text in result.summary["warnings"]]


def summary_page(result: Stored, selection: Selection) -> Page:
    summary = result.summary
    best = view_of(result, method := summary["best_method"])
    methods = result.table("methods").collect()
    facts = {
        "Best method": best.title,
        "Held-out R²": round(summary["r2"], 3),
        "Held-out r": summary["r"] and round(summary["r"], 3),
        f"Bins of {words.bases(summary['bin_size'])}" if summary["bin_size"] else "Observations": summary["n"],
        "Folds": f"{summary['folds']}, {FOLDS[summary['cv']]}",
    }
    others = {
        "By method": link(best.address),
        "By chromosome": link(view="chromosome"),
        "By window size": link(view="size"),
        "Features and coefficients": link(view="features"),
    }
    cells = result.table("chromosomes").collect()
    errors = "Where the observed value lies furthest from the held-out prediction. The residual is their difference."
    sections = [
        *warnings(result),
        Facts("", facts),
        Links("", others),
        plots.scores(methods),
        methods_table(methods, summary),
        *plots.density(result, method),
        plots.importance(result, method),
        plots.chromosomes_by_method(cells, summary["methods"], main_chromosomes(result)),
        *ranges_table(methods),
    ]
    if result.allows("_overview"):
        sections.append(overview(result, result.table("_overview"), "Mean residual", {}))
    if best.has("regions"):
        sections.append(
            replace(best.regions_table(best.table("regions")), title="Where the fit is unusually poor or good")
        )
    if result.allows("extremes"):
        sections.append(Table("Largest errors", result.table("extremes"), help=errors))
    return Page("How well the target is predicted", sections)


def methods_table(methods: pl.DataFrame, summary: dict[str, Any]) -> Table:
    shown = methods.select(
        "method",
        pl.Series("R²", methods["r2"].to_numpy().round(3) + 0),
        pl.col("training_r2").round(3).alias("training R²"),
        pl.col("r").round(3),
        pl.col("rss").alias("RSS"),
        pl.col("rmse").alias("RMSE"),
        "folds_won",
        detail=pl.when(method="best_feature").then(pl.lit(summary["best_feature"])).otherwise("detail"),
    )
    help_line = (
        "Held-out scores; the best method has the lowest RSS. Folds won counts those in which a method beats the "
        "mean. Each fold picks its own best single feature; the one named is best over all the data."
    )
    return Table(
        "Methods",
        shown,
        link=lambda row: link(view="method", method=row["method"]) if row["method"] in summary["methods"] else None,
        help=help_line,
    )


def ranges_table(methods: pl.DataFrame) -> list[Section]:
    """Nothing for a single chromosome."""
    if (methods["rss_min"] == methods["rss_max"]).all():
        return []
    labels = {
        f"{score.lower()}_{statistic}": f"{word} {score}"
        for score in ("r", "RSS")
        for statistic, word in (("min", "lowest"), ("mean", "mean"), ("max", "highest"))
    }
    return [Table("Range over chromosomes", methods.select("method", *labels).rename(labels))]


def labelled(scores: pl.LazyFrame) -> pl.LazyFrame:
    return scores.rename({"rss": "RSS", "r2": "R²", "training_r2": "training R²"}, strict=False)


def main_chromosomes(result: Stored) -> list[str]:
    amounts = result.table("chromosomes").filter(method="mean").select("chrom", "n").collect()
    return figures.main_chromosomes(dict(amounts.iter_rows()), result.sizes)


def method_page(result: Stored, selection: Selection) -> Page:
    view = view_of(result, method := method_of(result, selection))
    choices = Choices("Method", "method", {name: name for name in result.summary["methods"]}, method)
    windows = view.page(selection)
    if "chrom" in selection:
        return replace(windows, sections=[choices, *windows.sections])
    row = result.table("methods").filter(method=method).collect().row(0, named=True)
    facts = {"Held-out R²": "r2", "Training R²": "training_r2", "Held-out r": "r", "RSS": "rss", "RMSE": "rmse"}
    rss = pl.col("rss") / pl.col("n")
    marks = pl.when(rss == rss.min()).then(pl.lit("lowest")).when(rss == rss.max()).then(pl.lit("highest"))
    chromosomes = result.table("chromosomes").filter(method=method).drop("method")
    folds = result.table("folds").filter(method=method).drop("method")
    sections = [
        choices,
        Facts("", {label: row[key] for label, key in facts.items()}),
        *plots.density(result, method),
        plots.importance(result, method),
        Table(
            "Chromosomes",
            labelled(chromosomes.with_columns(error=pl.when(pl.len() > 1).then(marks))),
            link=lambda row: link(view="chromosome", chrom=row["chrom"]),
            help="Held-out scores, with the lowest and highest error (RSS / n) marked.",
        ),
        *(s for s in windows.sections if not isinstance(s, Facts) and s.title != "Chromosomes"),
        Table(
            "Folds",
            labelled(folds),
            hidden=("chrom",) * (result.parameters["scope"] == "genome") + ("tuned",) * (method in ("linear", "trees")),
            help="Each fold's held-out RSS, with any penalty or kernel width that its training rows chose.",
        ),
    ]
    detail = f" ({row['detail']})" if row["detail"] else ""
    return Page(view.title, sections, lead=f"{result.summary['target']} against its held-out prediction{detail}.")


def window_cells(result: Stored) -> pl.DataFrame:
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
        reason = "No window here has 10 observations with variation. Try larger windows or smaller bins."
        return [Text("Windows", reason, warning=True)]
    return [
        Figure(title, *plots.windows_by_method(cells, key, labels, methods, address), help=WINDOW_HELP),
        Table(
            "Windows",
            cells,
            link=lambda row: link(view="method", method=row["method"], chrom=row["chrom"], size=row["size"]),
            help="The heatmap's numbers.",
        ),
    ]


def chromosome_page(result: Stored, selection: Selection) -> Page:
    main, methods = main_chromosomes(result), result.summary["methods"]
    chrom = chosen(selection, "chrom", list(result.sizes), main[0])
    cells = window_cells(result).filter(chrom=chrom)
    sizes = {size: words.bases(size) for size in cells["size"].unique().sort()}
    sections = [
        Choices("Chromosome", "chrom", {name: name for name in [*main, chrom]}, chrom),
        Table(
            "Methods",
            labelled(result.table("chromosomes").filter(chrom=chrom).drop("chrom")),
            help="Held-out scores. R² is measured against this chromosome's own mean.",
            empty="No observation lies on this chromosome.",
        ),
        *cells_sections("Window size by method", cells, "size", sizes, {"chrom": chrom}, methods),
    ]
    return Page(f"All methods on {chrom}", sections)


def size_page(result: Stored, selection: Selection) -> Page:
    cells, methods = window_cells(result), result.summary["methods"]
    sizes = cells["size"].unique().sort().to_list()
    if not sizes:
        return Page("Windows", cells_sections("", cells, "chrom", {}, {}, methods))
    size = chosen(selection, "size", sizes, result.summary["recommended_size"])
    cells = cells.filter(size=size)
    chroms = figures.main_chromosomes(dict(cells.select("chrom", "count").iter_rows()), result.sizes)
    sections = [
        Choices("Window size", "size", {size: words.bases(size) for size in sizes}, size),
        *cells_sections("Chromosome by method", cells, "chrom", {c: c for c in chroms}, {"size": size}, methods),
    ]
    return Page(f"All methods in windows of {words.bases(size)}", sections)


def features_page(result: Stored, selection: Selection) -> Page:
    method, methods = method_of(result, selection), result.summary["methods"]
    importance = result.table("importance").collect()
    ranked = importance.filter(method=method)["feature"].to_list()
    values = plots.grid(importance, "feature", ranked, "method", methods, "importance")
    sections: list[Section] = [
        Choices("Method", "method", {name: name for name in methods}, method),
        replace(plots.importance(result, method), half=False),
        Table(
            "Importance by method",
            pl.DataFrame({"feature": ranked, **dict(zip(methods, values.T.round(4) + 0, strict=True))}),
            help="The held-out R² that each method loses when a feature is shuffled. It can exceed the R² itself.",
        ),
        *coefficient_sections(result, selection),
        Table(
            "Inputs",
            result.table("features"),
            help="Missing counts the target's observations that lack this feature, and are left out.",
        ),
    ]
    return Page("Features and coefficients", sections)


def coefficient_sections(result: Stored, selection: Selection) -> list[Section]:
    standardised = result.table("_coefficients").collect()
    if standardised.is_empty():
        return []
    sections: list[Section] = []
    chrom = None
    if chroms := standardised["chrom"].drop_nulls().unique(maintain_order=True).to_list():
        chrom = chosen(selection, "chrom", chroms)
        sections.append(Choices("Model of chromosome", "chrom", {name: name for name in chroms}, chrom))
    here = pl.col("chrom").eq_missing(chrom)
    sections.append(plots.coefficients(standardised.filter(here)))
    if (path := result.table("lasso_path").filter(here).collect())["standardised"].ne(0).any():
        sections.append(plots.lasso_path(path))
    if result.allows("coefficients"):
        help_line = "A coefficient is in units of the target per unit of the feature."
        rows = result.table("coefficients").filter(here)
        sections.append(Table("All coefficients", rows, hidden=("chrom",), help=help_line))
    return sections


PAGES = {
    "summary": summary_page,
    "method": method_page,
    "chromosome": chromosome_page,
    "size": size_page,
    "features": features_page,
}
