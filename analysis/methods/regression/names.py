"""Names that the run and the views agree on."""

OWN_TABLES = ("pairs", "chromosomes")
"""Of correlate's tables, those that serve the pages only."""


def prediction_name(method: str, target: str) -> str:
    return f"{target} predicted by {method}"


def table_name(name: str, method: str, best: str) -> str:
    """Where one of correlate's tables is stored. Only the best method's are exported."""
    return name if method == best and name not in OWN_TABLES and not name.startswith("_") else f"_{method}_{name}"
