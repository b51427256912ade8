"""Checking options against a model, with pydantic's complaints in a user's words."""

import re
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from attributes.errors import InputError, shown

Model = TypeVar("Model", bound=BaseModel)
REASONS = {
    "missing": "this is required",
    "int_parsing": "{given} is not a whole number",
    "int_from_float": "{given} is not a whole number",
    "int_parsing_size": "{given} is too large",
    "float_parsing": "{given} is not a number. Write one such as 0.05, with a point",
    "finite_number": "{given} is not a number that can be used",
    "greater_than": "use more than {gt}",
    "greater_than_equal": "use {ge} or more",
    "less_than": "use less than {lt}",
    "less_than_equal": "use {le} or less",
    "too_short": "give at least {min_length}",
    "too_long": "give at most {max_length}, not {actual_length}",
    "string_too_short": "this cannot be empty",
    "string_too_long": "use at most {max_length} characters",
    "literal_error": "{given} is not one of {expected}",
}


class Strict(BaseModel):
    """Refuses what it does not know, so that a misspelt option is never passed over."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )

    @field_validator("*")
    @classmethod
    def storable(cls, value: object) -> object:
        items = list(value.values()) if isinstance(value, dict) else value
        for item in items if isinstance(items, list) else [items]:
            if isinstance(item, str) and re.search("[\0\ud800-\udfff]", item):
                raise ValueError("it holds a character that is not text")
        return value


def validated(model: type[Model], values: dict) -> Model:
    """Build a model, with every complaint in one sentence that a user can act on."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InputError(explain(error.errors(), list(model.model_fields))) from None


def changed(model: BaseModel) -> dict[str, Any]:
    """The values that differ from the defaults."""
    return model.model_dump(exclude_defaults=True, mode="json")


def explain(problems: list, known: list[str]) -> str:
    sentences = []
    for problem in problems:
        names = [part for part in problem["loc"] if isinstance(part, str)]
        reason = reason_for(problem)
        if problem["type"] == "extra_forbidden":
            reason = "there is no such option" + (f"; choose from {', '.join(known)}" if known else "")
        sentences.append(f"{names[-1]}: {reason}." if names else f"{reason}.")
    return " ".join(sentences)


def reason_for(problem: dict[str, Any]) -> str:
    """One of pydantic's complaints, in our words if we have some."""
    if problem["type"] not in REASONS:
        return problem["msg"].removeprefix("Value error, ").rstrip(".")
    bounds = {
        key: f"{value:,.15g}" if isinstance(value, int | float) else value
        for key, value in problem.get("ctx", {}).items()
    }
    given = shown(problem["input"]) if "input" in problem else "this"  # The API's complaints come without it.
    return REASONS[problem["type"]].format(given=given, **bounds)
