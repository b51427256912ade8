"""What a formula's result measures, from what its tracks measure."""

import ast
from dataclasses import replace

import numpy as np

from attributes.attribute import Attribute
from attributes.formula import FUNCTIONS, OPERATORS, Term
from attributes.meaning import WHOLE, Meaning

ALIKE = [FUNCTIONS[name][0] for name in ("mean", "median", "min", "max", "fill", "where")]
"""Functions whose result is on their arguments' scale."""
SUMS = [FUNCTIONS["sum"][0], OPERATORS[ast.Add]]
DIFFERENCES = [FUNCTIONS["abs"][0], OPERATORS[ast.Sub]]
WHERE = FUNCTIONS["where"][0]
SIGNAL = Meaning("signal", None, "a formula made it")


def typed(term: Term, attributes: dict[str, Attribute]) -> tuple[Term, Meaning | None]:
    """The term, with fractions turned into percent wherever they meet percentages; and its meaning, if it has one."""
    if not term.arguments:
        attribute = attributes.get(term.value) if isinstance(term.value, str) else None
        return term, attribute.meaning if attribute and attribute.type else None
    arguments, meanings = map(list, zip(*(typed(argument, attributes) for argument in term.arguments), strict=True))
    # The test of `where` is on no scale.
    operands = range(term.value is WHERE, len(arguments))
    wholes = {index: whole for index in operands if (whole := whole_of(arguments[index], attributes))}
    units = {index: units_in(arguments[index], meanings[index], attributes) for index in wholes}
    in_percent = max((wholes[index] for index in wholes if "percent" in units[index]), default=0)
    for index, whole in wholes.items():
        if units[index] == {"fraction"} and 10 * whole < in_percent:
            arguments[index] = Term(np.multiply, (arguments[index], Term(100.0)))
            meanings[index] = meanings[index] and replace(meanings[index], unit="percent")
    term = Term(term.value, tuple(arguments))
    return term, result_of(term, [meanings[index] for index in operands if arguments[index].names])


def units_in(term: Term, meaning: Meaning | None, attributes: dict[str, Attribute]) -> set[str | None]:
    return {meaning.unit} if meaning else {attributes[name].methylation_scale for name in term.names}


def whole_of(term: Term, attributes: dict[str, Attribute]) -> float:
    """What a sum or a multiple of methylation is where all of it is methylated; 0 for any other term."""
    if not term.arguments:
        return WHOLE.get(attributes[term.value].methylation_scale, 0) if isinstance(term.value, str) else 0
    operands = term.arguments[term.value is WHERE :]
    wholes = [whole_of(operand, attributes) for operand in operands if operand.names]
    if not wholes or not all(wholes):
        return 0
    if term.value in (*ALIKE, *DIFFERENCES):
        return max(wholes)
    if term.value in SUMS:
        return sum(wholes)
    numbers = [abs(number) for number in constants_of(term) if number]
    if numbers and term.value is OPERATORS[ast.Mult]:
        return wholes[0] * numbers[0]
    return wholes[0] / numbers[0] if numbers and term.value is OPERATORS[ast.Div] and operands[0].names else 0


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
    if term.value is OPERATORS[ast.Mult] and (first.unit, numbers) == ("fraction", [100]):
        return replace(kept, unit="percent")
    if term.value is OPERATORS[ast.Div] and (first.unit, numbers) == ("percent", [100]) and term.arguments[0].names:
        return replace(kept, unit="fraction")
    return None
