"""Draw controls, test every feature against them, and see how well the features predict the regions."""

import polars as pl

from analysis.engine.inputs import Inputs
from analysis.engine.result import Result
from analysis.engine.work import Work
from analysis.kinds.characterize import Params, details, effects, prediction, redundancy, wording
from analysis.kinds.characterize.copies import without_copies
from analysis.kinds.characterize.features import Places, Source, are_wide, by_coverage_if_common, sources_of, whole_axis
from analysis.kinds.characterize.outputs import EXPLAINED, LESS, MORE, Summary
from analysis.kinds.characterize.sample import Sample, draw_sample, usable_regions
from analysis.methods import genes
from analysis.methods.controls import Matcher
from analysis.text.tables import bed_text, ranked_bed
from attributes.attribute import PLACE, Attribute
from attributes.build import from_frame
from attributes.errors import InputError

MOST_FEATURES = 10_000
NO_EVALUATION = pl.DataFrame(schema={"method": pl.String, "auc": pl.Float64})


def run(params: Params, inputs: Inputs, work: Work) -> Result:
    notes: list[str] = []
    query, background = inputs.one(params.regions), inputs.optional(params.background)
    tracks = inputs.many(params.features)
    dna = inputs.optional(params.sequence) or next((track for track in tracks if track.kind == "sequence"), None)
    if dna and not any(track.kind == "sequence" and track.measure == dna.measure for track in tracks):
        tracks = [*tracks, dna]
    annotation = stranded(params, inputs.optional(params.annotation))
    offered = Matcher(usable_regions(query, work, notes), work, annotation, dna, background)
    sources = testable(params, tracks, [query, *filter(None, [background])], work, notes)

    work.progress(0.05, "Drawing controls")
    sample = draw_sample(params, query, offered, sources, inputs.optional(params.gaps), notes)
    matched = sample.matched
    if are_wide(offered.regions):
        is_control = ~matched.rows["is_region"].to_numpy()
        drawn = Places(matched.starts[is_control], matched.ends[is_control], work.layout)
        sources = work.map(lambda source: by_coverage_if_common(source, drawn), sources)
    variables = offered.variables(matched.rows)
    plain_variables = variables if sample.plain is matched else offered.variables(sample.plain.rows)
    balance = details.balance_table(sample, variables, plain_variables)

    training = prediction.training_places(matched, work.rng)
    tested, training_values = effects.compare_all(sources, sample, training, work)
    features = effects.features_table(tested, params.fdr)
    if not (usable := [one for one in tested if one.found]):
        raise InputError(wording.nothing_tested(features))

    work.progress(0.75, "Grouping the features")
    called = [one for one, q in zip(tested, features["q"], strict=True) if q is not None and q <= params.fdr]
    grouped = called[: redundancy.room_for(matched)]
    places = Places(matched.starts, matched.ends, work.layout)
    groups = redundancy.redundancy_table(
        grouped, redundancy.values_of(grouped, places, work), matched, params.fdr / len(usable)
    )
    features = features.join(groups, "feature", "left", maintain_order="left")
    names = details.to_show(features)
    shown = [one for one in tested if one.name in names]
    profiled, known = details.profiled_places(sample, work.rng), variables[training][:, sample.matcher.matched]

    work.progress(0.85, "Predicting held-out regions")
    described, learned = work.both(
        lambda: detail_tables(shown, places, profiled, annotation, sample, params.seed, work),
        lambda: prediction.learn(usable, training_values[: len(usable)], known, matched, training, work),
    )
    tables = {"features": features, "evaluation": NO_EVALUATION, "balance": balance} | described
    files = {"controls.bed": controls_bed(sample)}
    if learned:
        tables |= {"evaluation": learned.evaluation, "_roc": learned.curves}
    if candidates := inputs.optional(params.candidates):
        if not learned:
            raise InputError(f"candidates: {wording.NO_MODEL}")
        tables["candidates"] = prediction.candidates_table(candidates, learned, usable, sample, work, notes)
        files["candidates.bed"] = ranked_bed(tables["candidates"])

    controls = matched.rows.filter(~pl.col("is_region")).select(PLACE)
    summary = summary_of(sample, features, shown, learned)
    cautions = wording.cautions(params, sample, summary, features, balance, len(called) - len(grouped))
    return Result(
        headline=wording.headline(query.name, sample, summary, features, balance, params.fdr),
        methods=wording.methods(query.name, sample, summary, params.fdr),
        summary=summary,
        tables={**tables},
        tracks={"controls.bed": from_frame(f"controls for {query.name}", controls, work.layout.genome, "zero")},
        files=files,
        notes=[*cautions, *notes],
    )


def detail_tables(
    shown: list[effects.Feature],
    places: Places,
    profiled: pl.DataFrame,
    annotation: Attribute | None,
    sample: Sample,
    seed: int,
    work: Work,
) -> dict[str, pl.DataFrame]:
    """What the pages of the features in the forest plot draw, and where the regions lie."""
    values = redundancy.values_of(shown, places, work)
    tables = {
        "regions": details.regions_table(shown, values, sample),
        "distributions": details.distributions_table(shown, values, sample.matched),
        "profiles": details.profiles_table(shown, profiled, seed, work),
    }
    if annotation:
        tables["context"] = details.context_table(sample, annotation)
    if sample.unmatched.height:
        tables["unmatched"] = sample.unmatched
    return tables


def summary_of(
    sample: Sample, features: pl.DataFrame, shown: list[effects.Feature], learned: prediction.Learned | None
) -> Summary:
    areas = dict(learned.evaluation.select("method", "auc").iter_rows()) if learned else {}
    return {
        "regions": sample.regions.height,
        "unmatched": sample.unmatched.height,
        "controls": sample.matched.rows.height - sample.regions.height,
        "matched_on": ["chromosome", *sample.matcher.likeness],
        "features": features["p"].count(),
        "higher": features.filter(verdict=MORE).height,
        "lower": features.filter(verdict=LESS).height,
        "explained": features.filter(verdict=EXPLAINED).height,
        "shown": [one.name for one in shown],
        "auc": areas.get(prediction.ALL),
        "baseline_auc": areas.get(prediction.BASELINE),
        "cross_validation": learned.folds.description if learned else None,
        "by_bases": are_wide(sample.matcher.regions),
    }


def stranded(params: Params, annotation: Attribute | None) -> Attribute | None:
    """The annotation, if it gives start sites."""
    try:
        return annotation if annotation and genes.start_sites(annotation).height else None
    except InputError as error:
        if "tss" in params.match:
            raise InputError(f"annotation: {error} Give genes with their strands, or leave tss out of match.") from None
        return None


def testable(
    params: Params, tracks: list[Attribute], own: list[Attribute], work: Work, notes: list[str]
) -> list[Source]:
    if not tracks:
        raise InputError(
            "features: there is nothing to test. Name some tracks or a folder of them, or give DNA as sequence. On the "
            "site, add other tracks on the regions' genome to the library."
        )
    sources = without_copies(sources_of(tracks, params.kmers), own, whole_axis(work.layout), notes)
    if not sources:
        raise InputError(f"features: there is nothing else to test. {notes[-1]} Give other tracks.")
    if (count := sum(len(source.names) for source in sources)) > MOST_FEATURES:
        raise InputError(
            f"features: these tracks give {count:,} features, and at most {MOST_FEATURES:,} can be tested."
        )
    return sources


def controls_bed(sample: Sample) -> str:
    """Each control is named after the position of its region."""
    controls = sample.matched.rows.filter(~pl.col("is_region"))
    names = sample.regions.select(pl.format("for_{}:{}-{}", "chrom", pl.col("start") + 1, "end")).to_series()
    return bed_text(controls.with_columns(name=names.gather(controls["of"])), pl.col("name"))
