"""What a comparison says of its samples, of its scaling, and of its own calls."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from analysis.kinds.compare import plots
from analysis.kinds.compare.views import soundness
from attributes.build import from_frame
from attributes.errors import InputError
from attributes.meaning import CHOSEN, Meaning
from tests.support import experiments
from tests.support.experiments import count_tracks, counts, peak_rows
from tests.support.pairs import rows_of, touching
from tests.support.running import pages_of


def warned(result):
    return dict(result.table("samples").drop_nulls("warning").select("sample", "warning").collect().iter_rows())


def test_sound_samples_get_no_warning_and_their_calls_hold(compare, rng):
    result = compare(count_tracks(counts(rng, sites=3000)[0]))
    assert not result.summary["warnings"] and result.summary["verdict"].startswith("The calls hold")
    checks = result.table("checks").collect()
    assert checks.filter(change="without").height == 6 and checks.filter(change="labels swapped")["regions"].max() < 3
    page = pages_of(result, 1)["?"]
    titles = ["MA plot", "Volcano plot", "The strongest regions", "Where they lie", "Are the samples sound?"]
    assert [page.index(title) for title in titles] == sorted(page.index(title) for title in titles)
    assert not compare(count_tracks(counts(rng, sites=3000, share=0)[0])).summary["warnings"]


def test_figures_show_both_directions_and_say_what_they_leave_out(compare, rng):
    values, effects = counts(rng, sites=8000)
    values[effects > 0, :3] *= 8
    result = compare(count_tracks(values))
    regions = result.table("regions").collect()
    assert set(regions["higher"][:40]) == {"A"}
    rows = plots.top_regions(result).data[0]["z"]
    assert (np.mean(rows[:, :3], 1) > np.mean(rows[:, 3:], 1)).tolist() == [True] * 20 + [False] * 20
    names = [trace["name"] for trace in next(plots.site_figures(result)).data]
    assert names[0].endswith("% drawn)") and names[1:] == ["Higher in A", "Higher in B"]
    cells = plots.chromosomes(result).data[0]["z"]
    assert np.isin(cells[~np.isnan(cells)], regions["effect"].to_numpy()).all()


def test_a_swap_and_an_outlier_are_named(compare, rng):
    values, _ = counts(rng, 4, 3000, share=0.2)
    result = compare(count_tracks(values[:, [0, 1, 2, 7, 4, 5, 6, 3]]))
    assert {name: "swapped" in text for name, text in warned(result).items()} == {"A4": True, "B4": True}
    assert "Check the samples first" in result.report["headline"]
    values[:, 1] = rng.poisson(values[:, 1] * rng.lognormal(0, 1, 3000))
    assert warned(compare(count_tracks(values))) == {"A2": "is an outlier, unlike any other sample"}


def test_a_field_by_which_samples_differ_is_named_until_the_model_allows_for_it(compare, rng):
    values, _ = counts(rng, 4, 3000)
    fields = {"batch": list("xxyyxxyy"), "donor": list("ppqqrrss"), "lane": list("12121212")}
    assert not compare(count_tracks(values, **fields)).summary["warnings"]
    by_batch = rng.poisson(values * rng.lognormal(0, 0.6, (3000, 2))[:, [0, 0, 1, 1] * 2])
    tracks = count_tracks(by_batch, batch=fields["batch"], lane=fields["lane"])
    assert "also differ by batch" in (headline := compare(tracks).report["headline"]) and "covariates" in headline
    assert not compare(tracks, covariates=["batch"]).summary["warnings"]
    by_donor = rng.poisson(values * rng.lognormal(0, 0.6, (3000, 4)).repeat(2, 1))
    (warning,) = compare(tracks := count_tracks(by_donor, **fields)).summary["warnings"]
    assert "also differ by donor" in warning and "subject" in warning
    assert "also differ" not in compare(tracks, subject="donor").report["headline"]


def test_patients_are_named_and_allowed_for_although_one_lacks_a_sample(compare, rng):
    values, _ = counts(rng, 4, 2000, 6, "constant")
    values = rng.poisson(values * np.tile(rng.lognormal(0, 0.8, (2000, 4)), 2))
    tracks = count_tracks(values, patient=[101, 7, 2350, 19] * 2)[:7]
    assert "also differ by patient" in (headline := compare(tracks).report["headline"]) and "as subject" in headline
    paired, adjusted = compare(tracks, subject="patient"), compare(tracks, covariates=["patient"])
    assert paired.table("regions").collect().height > 100
    assert paired.table("regions").collect().equals(adjusted.table("regions").collect())
    assert "in doubt" not in compare(tracks[1:4] + tracks[5:], subject="patient").report["headline"]


def test_a_sample_whose_file_is_cut_off_is_named(compare, rng):
    tracks, _ = experiments.coverage(rng, [30] * 4)
    assert "cut off" not in " ".join(compare(tracks).report["notes"])
    tracks[1] = from_frame("A2", tracks[1].frame().filter(pl.col("start") < pl.max("end") / 2), None, "missing")
    tracks[1] = replace(tracks[1], gaps_reason=CHOSEN)
    assert "another has: A2. Is a file cut off?" in " ".join(compare(tracks).report["notes"])


def test_no_field_is_blamed_for_one_noisy_sample(compare, rng):
    values, _ = counts(rng, sites=3000)
    values[:, 2] = rng.poisson(values[:, 2] * rng.lognormal(0, 1, 3000))
    headline = compare(count_tracks(values, run=list("ccdddd"))).report["headline"]
    assert "Check the samples first" in headline and "also differ" not in headline


def test_a_column_of_size_factors_is_no_spike_in(compare, rng):
    tracks = count_tracks(counts(rng, sites=1000)[0], scale_factor=rng.uniform(0.5, 2, 6))
    assert compare(tracks).summary["normalisation"] == "sites"


def test_groups_that_differ_in_sex_are_told(compare, rng):
    values, _ = counts(rng, sites=1000)
    rows = peak_rows(1000).with_columns(chrom=pl.Series(["chr1"] * 950 + ["chrY"] * 50))
    for males, differ in (([1, 1, 1, 0, 0, 0], True), ([1, 0, 0, 1, 0, 0], False), ([1] * 6, False)):
        sexed = np.vstack([values[:950], rng.binomial(values[950:], np.maximum(males, 0.01))])
        assert any("sex" in text for text in compare(count_tracks(sexed, rows)).summary["warnings"]) == differ


@pytest.mark.parametrize("fold", [1.8, 4])
def test_a_global_shift_is_not_normalised_away(compare, rng, fold):
    stays, depths = rng.random(3000) < 0.25, rng.uniform(0.5, 2, 6)
    means = rng.lognormal(5, 0.7, (3000, 1)) * np.where(stays[:, None], 1, np.repeat([1 / fold, 1], 3))
    values = rng.poisson(means * depths * rng.lognormal(0, 0.1, means.shape))
    for fields in ({"library_size": (depths * 1e7).round()}, {"spike_in": (depths * 1e5).round()}):
        result = compare(count_tracks(values, **fields))
        assert result.summary["higher"][1] > 2000 > 50 > result.summary["higher"][0]
        assert "There is a global shift" in result.report["headline"]
    by_factor = compare(count_tracks(values, spike_in_factor=1 / depths))
    assert by_factor.summary["normalisation"] == "spike-in" and by_factor.summary["higher"][1] > 2000
    assert fold <= 2 or not by_factor.summary["in_doubt"]
    assert "global shift" in compare(count_tracks(values)).report["headline"]
    forced = compare(count_tracks(values, spike_in_factor=1 / depths), normalise="sites")
    assert "global shift" in forced.report["headline"]
    with pytest.raises(InputError, match="look like factors"):
        compare(count_tracks(values, spike_in=depths))


@pytest.mark.parametrize(("share", "fold"), [(0.3, 2), (0.45, 2), (0.6, 0.25), (0.95, 0)])
def test_many_changes_one_way_make_no_calls_the_other_way(compare, rng, share, fold):
    changed, depths = rng.random(3000) < share, rng.uniform(0.5, 2, 6)
    means = rng.lognormal(5, 0.8, (3000, 1)) * np.where(changed[:, None], np.repeat([fold, 1], 3), 1)
    values = rng.poisson(means * depths * rng.lognormal(0, 0.2, means.shape))
    result = compare(count_tracks(values, library_size=(depths * rng.lognormal(16, 0.1, 6)).round()))
    called = result.table("tested").collect()["q"].to_numpy() <= 0.05
    assert called[changed].mean() > 0.7 and called[~changed].sum() <= 0.08 * called.sum()
    assert ("global shift" in result.report["headline"]) == (share > 0.4)


@pytest.mark.parametrize(("share", "fold"), [(0.33, 5), (0.42, 4), (0.4, 0.25)])
def test_the_unchanged_majority_is_found_without_a_yardstick(compare, rng, share, fold):
    changed = np.arange(3000) < share * 3000
    means = rng.lognormal(5, 0.6, (3000, 1)) * np.where(changed[:, None], np.repeat([fold, 1], 3), 1)
    result = compare(count_tracks(rng.poisson(means * rng.lognormal(0, 0.15, means.shape))))
    called = result.table("tested").collect()["q"].to_numpy() <= 0.05
    assert called[changed].mean() > 0.95 and called[~changed].sum() <= 0.08 * called.sum()


def test_a_shift_of_every_site_is_kept_or_named(compare, rng):
    values = rng.poisson(rng.lognormal(5, 0.7, (2000, 1)) * np.repeat([3, 1], 3) * rng.lognormal(0, 0.1, (2000, 6)))
    tracks = count_tracks(values, library_size=[10**7] * 6)
    assert compare(tracks).summary["higher"][0] > 1900
    assert "It is normalised away" in compare(tracks, normalise="sites").report["headline"]


def test_a_difference_that_follows_the_sites_strength_is_in_doubt(compare, rng):
    means = rng.lognormal(0, 1, (3000, 1)) ** np.repeat([1.3, 1], 3)
    result = compare(count_tracks(rng.poisson(200 * means * rng.lognormal(0, 0.15, means.shape))))
    assert result.summary["in_doubt"] and "depends on a site's strength" in result.report["headline"]


def test_calls_that_rest_on_one_sample_say_so(compare, rng):
    values, _ = counts(rng, sites=2000, level=6, dispersion="constant", share=0)
    values[:200, :3] *= 4
    values[200:260, :3] *= [20, 2, 2]
    regions = compare(count_tracks(values), fdr=0.3).table("regions").collect()
    true, lone = (
        regions.filter(pl.col("start").is_between(3000 * low, 3000 * high)) for low, high in [(0, 200), (200, 260)]
    )
    assert true["doubt"].null_count() > 190 and lone.height > 10 and (lone["doubt"] == "without A1").mean() > 0.9


def test_a_gain_of_copies_in_one_of_few_replicates_puts_the_calls_in_doubt(compare, rng):
    values = counts(rng, 6, 5000)[0][:, 4:]
    labels = {"condition": list("xxyyyyyy")}
    assert not compare(count_tracks(values, **labels), groups=["x", "y"]).summary["in_doubt"]
    values[:150, 0] *= 4
    headline = compare(count_tracks(values, **labels), groups=["x", "y"]).report["headline"]
    assert "keep half their effect or more without A1" in headline


def test_a_noisy_replicate_is_blamed_and_not_its_sound_mate(compare, rng):
    rates = rng.lognormal(5, 0.7, (5000, 1)) * rng.lognormal(0, 0.15, (5000, 4))
    rates[:500, 0] *= 5
    null = compare(count_tracks(rng.poisson(rates)))
    assert null.table("checks").collect().filter(detail="A2")["regions"][0] > 100
    assert "without A2" not in null.report["headline"] and list(warned(null)) == ["A1"]


def test_a_replicate_that_hides_most_differences_is_named(compare, rng):
    rates = rng.lognormal(5, 0.7, (5000, 1)) * rng.lognormal(0, [0.7, 0.15, 0.15, 0.15], (5000, 4))
    rates[:250, :2] *= 3
    rates[250:280, :2] *= 50
    result = compare(count_tracks(rng.poisson(rates)))
    assert result.summary["regions"] and "may be missed: without A1" in result.report["headline"]


def test_controls_flag_copy_number_and_pile_ups(compare, rng):
    tracks, changed = experiments.coverage(rng, [2] * 4, changed=30)
    rows, amplified, piled = rows_of(np.full(120_000, 100)), slice(5_000, 7_000), changed.filter(chrom="chr3")[0]
    gain = np.ones(rows.height)
    gain[amplified] = 3

    def on_rows(track, values):
        return replace(from_frame(track, rows.with_columns(value=values), None), meaning=Meaning("coverage", None, ""))

    for number in (0, 1):
        reads = rows.join(tracks[number].frame(), on=rows.columns, how="left", maintain_order="left")["value"]
        tracks[number] = on_rows(tracks[number].name, reads.fill_null(0).to_numpy() * gain)
    pile = np.where(touching(rows, piled), 20, 1)
    controls = [on_rows(f"{name}_input", rng.poisson(rates * pile) * 1.0) for name, rates in (("A", gain), ("B", 1))]
    result = compare(tracks + controls)
    regions = result.table("regions").collect()
    in_gain, in_pile = touching(regions, rows[amplified]), touching(regions, piled)
    assert regions.filter(in_gain)["artefact"].count() >= 0.8 * in_gain.sum() > 0
    assert regions.filter(in_pile)["artefact"].to_list() == ["piles up in a control"]
    assert regions.filter(~in_gain & ~in_pile)["artefact"].count() == 0 and "controls flag" in result.report["headline"]


def test_a_link_without_values_shows_the_checks_but_no_site(compare, rng):
    hidden = replace(compare(count_tracks(counts(rng, sites=500)[0])), reveal=False)
    assert set(hidden.offered("tables")) == {"samples", "correlations", "checks"} and not hidden.offered("files")


def test_no_check_is_vouched_for_that_could_not_be_made(compare, rng):
    page = pages_of(compare(count_tracks(counts(rng, sites=30, share=0)[0])), 1)["?"]
    assert "It takes 50 well-measured sites to tell" in page and "No sample is an outlier" not in page


@pytest.mark.parametrize(("sites", "samples"), [(30, 6), (80, 6), (300, 3), (300, 6)])
def test_a_result_that_does_not_list_its_checks_vouches_for_no_more(compare, rng, sites, samples):
    result = compare(count_tracks(counts(rng, sites=sites, share=0)[0][:, :samples]))
    said = soundness(result)
    del result.summary["unchecked"]
    assert soundness(result) == said and said.startswith("No sample is") == ((sites, samples) == (300, 6))


def test_a_shift_is_said_to_be_kept_only_by_the_scaling_that_showed_it(compare, rng):
    values = rng.poisson(rng.lognormal(4, 1, (500, 1)) * np.ones(6))
    tracks = count_tracks(values, spike_in=[1000, 1050, 980, 4000, 4100, 3900], library_size=[10**6] * 6)
    assert "the spike-in, which keeps it" in compare(tracks).report["headline"]
    assert "may hide it; normalise=spike-in keeps it" in compare(tracks, normalise="library").report["headline"]


@pytest.mark.parametrize("is_rounded", [False, True])
def test_a_normalised_table_is_not_divided_by_its_depth_again(compare, rng, is_rounded):
    depths = np.repeat([1, 3], 3)
    values = rng.poisson(rng.lognormal(5, 0.7, (3000, 1)) * depths) / depths
    meaning = Meaning("coverage", None, CHOSEN, "user" if is_rounded else "values")

    def normalised(**fields):
        return [replace(one, meaning=meaning) for one in count_tracks(values.round(4 - 4 * is_rounded), **fields)]

    result = compare(normalised(library_size=depths * 10**7))
    assert result.summary["regions"] <= 2 and result.summary["shift"] is None
    with pytest.raises(InputError, match="look already scaled"):
        compare(normalised(spike_in=depths * 10**4))


def test_regions_that_one_group_has_lost_do_not_make_it_shallow(compare, rng):
    means = rng.lognormal(5, 0.5, (2000, 1)) * np.ones(6)
    means[:100, :3] /= 40
    values = rng.poisson(means)
    result = compare(count_tracks(values), regions=from_frame("lost", peak_rows(100), None))
    assert result.table("samples").collect()["depth"].to_list() == values.sum(0).tolist()
    assert result.summary["higher"] == [0, 100] and not result.summary["warnings"]


def test_a_spike_in_that_cannot_apply_is_named(compare, rng):
    tracks = count_tracks(rng.normal(size=(500, 6)), spike_in=[1000] * 3 + [4000] * 3)
    tracks = [replace(one, meaning=Meaning("signal", None, "simulated")) for one in tracks]
    with pytest.raises(InputError, match="spike-in cannot be applied"):
        compare(tracks)
    result = compare(tracks, normalise="none")
    assert any(note.startswith("Not used: the column spike_in") for note in result.report["notes"])
