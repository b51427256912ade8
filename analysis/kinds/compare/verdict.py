"""What the trials of `stability` say of the calls, in a sentence."""

import polars as pl

from attributes.errors import counted

LEAST_SIDE = 10
LEAST_KEPT, LEAST_HOLDING, MOST_BY_SWAPS = 0.5, 0.75, 0.25
"""Past any of these, the calls are in doubt: the share still called under another scaling, the share that keeps half
its effect without a replicate, and the calls with swapped labels as a share of the real ones."""
MANY, MOST_ON_ONE = 10, 0.05
"""Calls that rest on one replicate also raise doubt if they are this many, and over this share."""
HIDDEN = 3
"""A replicate hides differences if there are so many times as many without it."""


def verdict(
    trials: pl.DataFrame, higher: dict[str, int], *, tilted: bool, runs: int | None, odd: list[str]
) -> tuple[str, bool]:
    """What to say, and whether it is a warning. `higher` has each group's number of calls, and `runs` those of CpGs.

    A warning names only the checks that failed. More calls without a replicate count only if it is an `odd` one.
    """
    regions = sum(higher.values())
    scalings, omissions, swaps = (trials.filter(change=change) for change in ("scaled by", "without", "labels swapped"))
    spared = omissions.filter(pl.col("detail").is_in(odd))
    if not regions:
        real = pl.concat([scalings, spared]).sort("regions", descending=True, maintain_order=True)
        if real.is_empty():
            return "There is no call to check.", False
        change, detail, most = real.row(0)[:3]
        if most < MANY:
            tried = {
                "with another scaling": scalings.height,
                "without a group's least typical replicate": spared.height,
            }
            return f"Next to nothing is found {' or '.join(filter(tried.get, tried))} either.", False
        return f"Nothing is called, but {change} {detail} there would be {most:,.0f} regions.", True
    passed: dict[str, bool] = {}
    if scalings.height:
        passed |= under_other_scalings(scalings, higher)
    if omissions.height:
        row = omissions.sort("half_effect", maintain_order=True).row(0, named=True)
        resting = round(regions * (1 - row["half_effect"]))
        holds = row["half_effect"] >= LEAST_HOLDING and (resting < MANY or resting <= MOST_ON_ONE * regions)
        when = "whichever replicate is left out" if holds else f"without {row['detail']}"
        passed[f"{'' if holds else 'only '}{row['half_effect']:.0%} keep half their effect or more {when}"] = holds
    if swaps.height:
        most = swaps["regions"].to_numpy().max()
        count = f"{most:,.0f}" if round(most) else "none"
        kind = f" as strong as the weakest of the {counted(runs, 'run')} of CpGs in the calls" if runs else ""
        passed[f"swapped labels give {count}{kind}"] = most <= max(MOST_BY_SWAPS * regions, 1)
    if tilted and (omissions.height or swaps.height):
        passed["the difference depends on a site's strength, as when one group's IPs worked better"] = False
    if not omissions.height and not swaps.height:
        return "; ".join(["Without replicates, nothing shows that these would recur", *passed]) + ".", True
    if failed := [check for check, holds in passed.items() if not holds]:
        return f"The calls are in doubt: {'; '.join(failed)}.", True
    if (hiding := spared.filter(pl.col("regions") >= max(MANY, HIDDEN * regions))).height:
        name, most = hiding.sort("regions", maintain_order=True).select("detail", "regions").row(-1)
        return f"Many differences may be missed: without {name} there would be {most:,.0f} regions.", True
    return f"The calls hold: {'; '.join(passed)}.", False


def under_other_scalings(scalings: pl.DataFrame, higher: dict[str, int]) -> dict[str, bool]:
    """A phrase for each direction that fails under some scaling, or else for the weaker one; and whether it holds."""
    # Each direction by itself: wrong scaling makes up calls in one, and leaves those in the other standing.
    worst: list[tuple[float, str, str]] = sorted(
        min((share, detail, group) for share, detail in scalings.select(column, "detail").iter_rows())
        for column, (group, count) in zip(("first_still_called", "second_still_called"), higher.items(), strict=True)
        if count >= max(LEAST_SIDE, sum(higher.values()) / 10) or count == max(higher.values())
    )
    return {
        f"{share:.0%} of those higher in {group} remain when scaled by {detail}": share >= LEAST_KEPT
        for share, detail, group in [side for side in worst if side[0] < LEAST_KEPT] or worst[:1]
    }
