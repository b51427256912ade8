"""What a job does differently from the one that it was started from."""

from typing import Any

from analysis.engine.kind import Kind
from analysis.engine.params import Option, as_list, options_of
from attributes.errors import listed
from attributes.references import NOTHING
from epigraph_web.jobs.models import Job

Inputs = dict[str, dict[str, Any]]


def changes_from(parent: Job, kind: Kind, params: dict[str, Any], inputs: Inputs) -> list[str]:
    """A phrase for each setting that differs, and for each track that has changed under its name."""
    phrases = []
    for option in options_of(kind.params):
        before, after = (values.get(option.name, option.default) for values in (parent.params, params))
        if before == after:
            continue
        if option.input and option.many:
            change = list_change(as_list(before), as_list(after), parent.inputs | inputs)
        else:
            old, new = written(option, before, parent.inputs), written(option, after, inputs)
            change = f"{old} → {new}" if old != new else f"another {new}"
        phrases.append(f"{option.label}: {change}")
    for reference in (reference for reference in inputs if reference in parent.inputs):
        then, now = (pinned[reference] for pinned in (parent.inputs, inputs))
        options = [pinned.get("options", {}) for pinned in (then, now)]
        keys = sorted((options[0].keys() | options[1].keys()) - {"name"})
        if then["path"] != now["path"]:
            phrases.append(f"{name_of(reference, inputs)} was read again")
        elif edited := [key for key in keys if options[0].get(key) != options[1].get(key)]:
            phrases.append(f"{name_of(reference, inputs)}: its {listed(edited)} changed")
    return phrases


def name_of(reference: str, inputs: Inputs) -> str:
    pinned = inputs.get(reference, {"spelled": reference})
    return pinned.get("options", {}).get("name") or pinned["spelled"]


def list_change(before: list[str], after: list[str], inputs: Inputs) -> str:
    added = [name_of(reference, inputs) for reference in after if reference not in before]
    removed = [name_of(reference, inputs) for reference in before if reference not in after]
    parts = [f"{verb} {listed(names, 3)}" for verb, names in (("added", added), ("removed", removed)) if names]
    return " and ".join(parts) or "in another order"


def written(option: Option, value: Any, inputs: Inputs) -> str:
    if isinstance(value, list | tuple):
        return listed([written(option, item, inputs) for item in value], 8) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None:
        return "not set"
    if option.input:
        return "none" if value == NOTHING else name_of(value, inputs)
    return f"{value:,}" if option.is_length else str(value)
