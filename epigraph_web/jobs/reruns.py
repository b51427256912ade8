"""What a job does differently from the one that it was started from."""

from typing import Any

from analysis.engine.kind import Kind
from analysis.engine.params import Option, as_list, options_of
from attributes.errors import listed
from attributes.options import path_in
from attributes.references import NOTHING
from epigraph_web.jobs.models import Job
from epigraph_web.labels import told_apart

Inputs = dict[str, dict[str, Any]]


def changes_from(parent: Job, kind: Kind, params: dict[str, Any], inputs: Inputs) -> list[str]:
    """A phrase for each setting that differs, and for each track that has changed under its name."""
    phrases, names = [], names_in(parent.inputs | inputs)
    for option in options_of(kind.params):
        before, after = (values.get(option.name, option.default) for values in (parent.params, params))
        if before == after:
            continue
        if option.input and option.many:
            change = list_change(as_list(before), as_list(after), names)
        else:
            change = f"{written(option, before, names)} → {written(option, after, names)}"
        phrases.append(f"{option.label}: {change}")
    for reference in (reference for reference in inputs if reference in parent.inputs):
        then, now = (pinned[reference] for pinned in (parent.inputs, inputs))
        options = [pinned.get("options", {}) for pinned in (then, now)]
        keys = sorted((options[0].keys() | options[1].keys()) - {"name"})
        if then["path"] != now["path"]:
            phrases.append(f"{names[reference]} was read again")
        elif edited := [key for key in keys if options[0].get(key) != options[1].get(key)]:
            phrases.append(f"{names[reference]}: its {listed(edited)} changed")
    return phrases


def names_in(inputs: Inputs) -> dict[str, str]:
    """By reference, a name that no other input has."""
    options = {reference: pinned.get("options", {}) for reference, pinned in inputs.items()}
    fields = sorted({field for each in options.values() for field in each.get("fields", {})})

    def details_of(reference: str) -> list[str]:
        known = options[reference].get("fields", {})
        described = [f"{field} {known[field]}" if field in known else "" for field in fields]
        return [options[reference].get("sample", ""), *described, path_in(inputs[reference]["spelled"])]

    return told_apart({key: options[key].get("name") or inputs[key]["spelled"] for key in inputs}, details_of)


def list_change(before: list[str], after: list[str], names: dict[str, str]) -> str:
    added = [names.get(reference, reference) for reference in after if reference not in before]
    removed = [names.get(reference, reference) for reference in before if reference not in after]
    parts = [f"{verb} {listed(some, 3)}" for verb, some in (("added", added), ("removed", removed)) if some]
    return " and ".join(parts) or "in another order"


def written(option: Option, value: Any, names: dict[str, str]) -> str:
    if isinstance(value, list | tuple):
        return listed([written(option, item, names) for item in value], 8) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None:
        return "not set"
    if option.input:
        return "none" if value == NOTHING else names.get(value, value)
    return f"{value:,}" if option.is_length else str(value)
