"""The regression's own pages, with the way on to predict."""

from analysis.engine.stored import Stored
from analysis.methods.regression.summary import Summary
from analysis.pages.regression import views
from analysis.pages.regression.views import focus, report_pages
from analysis.pages.sections import FollowUp, Page, Selection

__all__ = ["focus", "page", "report_pages"]


def page(result: Stored[Summary], selection: Selection) -> Page:
    found = views.page(result, selection)
    if selection.get("view", "summary") == "summary" and result.summary["beats_mean"]:
        found.sections.append(FollowUp("", "Predict the target where it is missing", {}, "predict", ask=True))
    return found
