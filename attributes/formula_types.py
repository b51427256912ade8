"""What a formula's result measures, from what its tracks measure."""

import ast
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from attributes.attribute import Attribute
from attributes.errors import InputError
from attributes.formula import FUNCTIONS, OPERATORS, Comparison, Term
from attributes.meaning import WHOLE, Meaning

ALIKE = [FUNCTIONS[name][0] for name in ("mean", "median", "min", "max", "fill", "where")]
"""Functions whose result is on their arguments' scale."""
SUMS = [FUNCTIONS["sum"][0], OPERATORS[ast.Add]]
TIMES, OVER = OPERATORS[ast.Mult], OPERATORS[ast.Div]
ADDITIVE = [*ALIKE, *SUMS, OPERATORS[ast.Sub], *(FUNCTIONS[name][0] for name in ("clip", "sd"))]
"""Those whose arguments must be in one unit."""
PROPORTIONAL = [*ADDITIVE, TIMES, OVER, FUNCTIONS["abs"][0], OPERATORS[ast.USub], OPERATORS[ast.UAdd]]
"""Those whose result is a hundred times as large in percent."""
LOGICAL = [OPERATORS[sign] for sign in (ast.Not, ast.And, ast.Or)]
ALIKE_IN_SIZE, CONVERTIBLE = 3, 10
"""Terms whose sizes differ by at most the first factor are in one unit, and by more than the second in two."""
WHERE = FUNCTIONS["where"][0]
SIGNAL = Meaning("signal", None, "a formula made it")


class Scale(NamedTuple):
    """Of a term that holds methylation."""

    unit: str
    """That of its tracks: percent if any is."""
    whole: float
    """Its size where everything is methylated; 0 after a log or a power."""


def typed(term: Term, attributes: dict[str, Attribute]) -> tuple[Term, Meaning | None]:
    """The term, with fractions turned into percent wherever they meet percentages; and its meaning, if it has one."""
    if not term.arguments:
        attribute = attributes.get(term.value) if isinstance(term.value, str) else None
        return term, attribute.meaning if attribute and attribute.type else None
    arguments, meanings = map(list, zip(*(typed(argument, attributes) for argument in term.arguments), strict=True))
    # The test of `where` is on no scale.
    operands = range(term.value is WHERE, len(arguments))
    scales = {index: scale for index in operands if (scale := scale_of(arguments[index], attributes))}
    percents = {arguments[index]: scale.whole for index, scale in scales.items() if scale.unit == "percent"}
    for index, scale in scales.items():
        is_fraction = scale.unit == "fraction" and not is_in_percent(arguments[index], attributes)
        if percents and is_fraction and needs_percent(arguments[index], scale.whole, percents):
            if term.value is TIMES:  # The fraction may be meant as a weight, which has no unit.
                raise mixed(arguments[index], "fraction")
            arguments[index] = Term(TIMES, (arguments[index], Term(100.0)))
            meanings[index] = meanings[index] and replace(meanings[index], unit="percent")
    term = Term(term.value, tuple(arguments))
    if term.value in ADDITIVE or isinstance(term.value, Comparison):
        require_one_unit([arguments[index] for index in scales], attributes, are_weighted=term.value in SUMS)
    return term, result_of(term, [meanings[index] for index in operands if arguments[index].names])


def needs_percent(fraction: Term, whole: float, percents: dict[Term, float]) -> bool:
    """Whether a term of fractions is yet to be converted for those of percentages, each with its whole."""
    is_divided = any(has_step(term, OVER, 100) or has_step(term, TIMES, 0.01) for term in percents)
    if whole and all(percents.values()):
        # Weights, as in 0.98 * a + 0.02 * b, make sizes alike without converting anything.
        if (ratio := max(percents.values()) / whole) <= ALIKE_IN_SIZE and (is_divided or whole >= 1):
            return False
        if ratio > CONVERTIBLE and not is_divided:
            return True
    elif is_divided:
        return False
    raise mixed(fraction, "fraction")


def require_one_unit(operands: list[Term], attributes: dict[str, Attribute], *, are_weighted: bool) -> None:
    """Refuse operands of which the formula itself converts only some, as in mean(100 * a, b)."""
    percents: list[tuple[Term, Scale]] = []
    fractions: list[tuple[Term, Scale]] = []
    for operand in operands:
        scale = scale_of(operand, attributes)
        assert scale
        if scale.unit == "fraction":
            (percents if is_in_percent(operand, attributes) else fractions).append((operand, scale))
        elif not (has_step(operand, OVER, 100) or (has_step(operand, TIMES, 0.01) and not are_weighted)):
            percents.append((operand, scale))
        elif scale.whole:  # Without one, it may be in percent still, as c * d / 100 is.
            fractions.append((operand, scale))
    for (_, large), (operand, small) in product(percents, fractions):
        if not large.whole or large.whole > CONVERTIBLE * small.whole:
            raise mixed(operand, small.unit)


def mixed(term: Term, unit: str) -> InputError:
    """For a term in fractions, whose tracks are in `unit`."""
    name = term.names[0]
    remedy = f"Put all in percent, as (100 * {name}) does" if unit == "fraction" else "Divide all by 100, or none"
    return InputError(f"The formula mixes fractions and percentages. {remedy}.")


def is_in_percent(term: Term, attributes: dict[str, Attribute]) -> bool:
    """Whether the formula multiplies all of a term of fractions by 100. In 100 * a + 20 * b, that is a weight."""
    if term.value is TIMES and 100 in constants_of(term):
        return True
    operands = [operand for operand in term.arguments[term.value is WHERE :] if scale_of(operand, attributes)]
    found = [is_in_percent(operand, attributes) for operand in operands]
    return any(found) and (all(found) or term.value is TIMES)


def has_step(term: Term, operator: object, number: float) -> bool:
    return any(part.value is operator and number in constants_of(part) for part in term.walk())


def scale_of(term: Term, attributes: dict[str, Attribute]) -> Scale | None:
    """A test, a rank and a ratio of two methylomes have none."""
    if isinstance(term.value, str) and not term.arguments:
        return Scale(unit, WHOLE[unit]) if (unit := attributes[term.value].methylation_scale) else None
    if isinstance(term.value, str | Comparison) or term.value in LOGICAL:
        return None
    of_operands = [scale_of(operand, attributes) for operand in term.arguments[term.value is WHERE :]]
    if not (scales := list(filter(None, of_operands))) or (term.value is OVER and len(scales) == 2):
        return None
    unit = "percent" if any(scale.unit == "percent" for scale in scales) else "fraction"
    wholes = [scale.whole for scale in scales]
    is_power = (term.value is TIMES and len(scales) == 2) or (term.value is OVER and not of_operands[0])
    if is_power or term.value not in PROPORTIONAL or not all(wholes):
        return Scale(unit, 0)
    if term.value in (TIMES, OVER) and any(numbers := constants_of(term)):
        return Scale(unit, wholes[0] * abs(numbers[0]) ** (1 if term.value is TIMES else -1))
    return Scale(unit, sum(wholes) if term.value in SUMS else max(wholes))


def constants_of(term: Term) -> list[float]:
    return [float(argument.evaluate(lambda _: np.empty(0))) for argument in term.arguments if not argument.names]


def result_of(term: Term, operands: list[Meaning | None]) -> Meaning | None:
    """`operands` are those that hold a track."""
    kinds = {(meaning.type, meaning.unit) if meaning else None for meaning in operands}
    if len(kinds) != 1 or not (first := operands[0]) or first.type == "signal":
        return None
    numbers = constants_of(term)
    kept = Meaning(first.type, first.unit, "so are the tracks of its formula")
    if first.type != "methylation":
        if term.value in ALIKE and min(numbers, default=0) >= 0:
            return kept.averaged()
        return kept if term.value in SUMS and not numbers else None
    if term.value in ALIKE:
        return kept if all(0 <= number <= WHOLE[first.unit] for number in numbers) else None
    if term.value is TIMES and (first.unit, numbers) == ("fraction", [100]):
        return replace(kept, unit="percent")
    if term.value is OVER and (first.unit, numbers) == ("percent", [100]) and term.arguments[0].names:
        return replace(kept, unit="fraction")
    return None
