"""The formula language: Python's parser reads it, and only the nodes listed here mean anything. Nothing is executed."""

import ast
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from attributes import limits
from attributes.errors import InputError, listed, shown
from attributes.track import Floats


def defined(function: Callable[..., np.ndarray]) -> Callable[..., Floats]:
    """Make the answer missing wherever an argument is."""
    return lambda *values: np.where(reduce(np.logical_or, map(np.isnan, values)), np.nan, function(*values))


def stacked(values: tuple[Floats, ...]) -> Floats:
    return np.array(np.broadcast_arrays(*values))


ANY = range(1, 1001)
# Each function with the numbers of arguments that it takes.
FUNCTIONS: dict[str, tuple[Callable[..., Any], range | tuple[int, ...]]] = {
    **{
        name: (getattr(np, name), (1,))
        for name in ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "floor", "ceil", "round", "asinh")
    },
    "min": (lambda *values: reduce(np.minimum, values), ANY),
    "max": (lambda *values: reduce(np.maximum, values), ANY),
    "sum": (lambda *values: reduce(np.add, values), ANY),
    "mean": (lambda *values: reduce(np.add, values) / len(values), ANY),
    "median": (lambda *values: np.median(stacked(values), 0), ANY),
    "sd": (lambda *values: stacked(values).std(0, ddof=1), ANY[1:]),
    "clip": (np.clip, (3,)),
    "where": (lambda test, yes, no: np.where(np.isnan(test), np.nan, np.where(test != 0, yes, no)), (3,)),
    "fill": (lambda value, other: np.where(np.isnan(value), other, value), (2,)),
}
WHOLE = ("zscore", "rank", "distance")
"""Functions of one argument that look beyond a single base."""
OPERATORS: dict[type, Callable[..., Floats]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: defined(np.power),
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Not: defined(np.logical_not),
    ast.And: defined(lambda *values: reduce(np.logical_and, values)),
    ast.Or: defined(lambda *values: reduce(np.logical_or, values)),
    ast.Lt: defined(np.less),
    ast.LtE: defined(np.less_equal),
    ast.Gt: defined(np.greater),
    ast.GtE: defined(np.greater_equal),
    ast.Eq: defined(np.equal),
    ast.NotEq: defined(np.not_equal),
}
# R's spellings. They are replaced before parsing, because Python gives these signs another precedence.
SPELLINGS = {"^": "**", "&&": " and ", "&": " and ", "||": " or ", "|": " or ", "!": " not ", "−": "-", "×": "*"}
TOKEN = re.compile(r"`([^`]*)`|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.])|([\w.]+)(\s*\()?|!=|&&?|\|\|?|\s+|.")


@dataclass(frozen=True, eq=False)
class Term:
    """A number, a track's name, or a function of other terms."""

    value: float | str | Callable[..., Floats]
    arguments: tuple["Term", ...] = ()
    """With arguments, a `value` that is text names one of WHOLE."""

    def walk(self) -> list["Term"]:
        """Every term, each after its arguments."""
        return [term for argument in self.arguments for term in argument.walk()] + [self]

    @property
    def names(self) -> list[str]:
        return list(
            dict.fromkeys(term.value for term in self.walk() if isinstance(term.value, str) and not term.arguments)
        )

    def evaluate(self, leaf: Callable[["Term"], Floats]) -> Floats:
        """`leaf` gives the values of a name or of a WHOLE function. What is undefined comes out as NaN."""
        if isinstance(self.value, str):
            return leaf(self)
        if isinstance(self.value, float):
            return np.array(self.value)
        arguments = [argument.evaluate(leaf) for argument in self.arguments]
        with np.errstate(all="ignore"):
            values = self.value(*arguments)
        return np.where(np.isinf(values), np.nan, values)


@dataclass(frozen=True, eq=False)
class Comparison:
    """One, or a chain such as 0 < a <= b."""

    tests: list[Callable[..., Floats]]

    def __call__(self, *values: Floats) -> Floats:
        return reduce(np.multiply, (test(*values[index : index + 2]) for index, test in enumerate(self.tests)))


def parse(formula: str, names: list[str]) -> Term:
    if len(formula) > limits.FORMULA_LENGTH:
        raise InputError(f"The formula has more than {limits.FORMULA_LENGTH:,} characters. Compute it in steps.")

    def translated(token: re.Match[str]) -> str:
        quoted, word, call = token.groups()
        if word in ("and", "or", "not") or (word and call and (word in FUNCTIONS or word in WHOLE)):
            return token[0]
        if call:
            raise InputError(
                f"The formula has no function {shown(word)}. Choose from {', '.join([*FUNCTIONS, *WHOLE])}."
            )
        if (name := word or quoted) is None:
            if token[0] in "#'\"\\":
                raise InputError(f"The formula cannot hold {token[0]}. Put a name with spaces or signs in `backticks`.")
            return " " if token[0].isspace() else SPELLINGS.get(token[0], token[0])
        if names.count(name) != 1:
            problem = "several tracks are" if name in names else "no track is"
            raise InputError(
                f"The formula uses {shown(name)}, but {problem} named so. There are: {listed(names, 10)}. Put a name "
                "with spaces or signs in `backticks`."
            )
        return f" _{names.index(name)} "

    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(TOKEN.sub(translated, formula).strip(), mode="eval")
        term = term_of(tree.body, names, 0)
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
        raise InputError(f"The formula {shown(formula)} cannot be read. Check its brackets and signs.") from None
    if not term.names:
        raise InputError("The formula uses no track. Name at least one.")
    return term


def term_of(node: ast.expr, names: list[str], depth: int) -> Term:
    if depth > limits.FORMULA_DEPTH:
        raise InputError(f"The formula nests deeper than {limits.FORMULA_DEPTH}. Use sum(…), or compute it in steps.")

    def applied(function: str | Callable[..., Floats], *operands: ast.expr) -> Term:
        return Term(function, tuple([term_of(operand, names, depth + 1) for operand in operands]))

    match node:
        case ast.Constant(value=int() | float() as number) if np.isfinite(float(number)):
            return Term(float(number))
        case ast.Name(id=name) if name[1:].isdecimal():
            return Term(names[int(name[1:])])
        case ast.BinOp(op=sign) if type(sign) in OPERATORS:
            return applied(OPERATORS[type(sign)], node.left, node.right)
        case ast.UnaryOp(op=unary) if type(unary) in OPERATORS:
            return applied(OPERATORS[type(unary)], node.operand)
        case ast.BoolOp(op=logical):
            return applied(OPERATORS[type(logical)], *node.values)
        case ast.Compare(ops=signs) if all(type(sign) in OPERATORS for sign in signs):
            return applied(Comparison([OPERATORS[type(sign)] for sign in signs]), node.left, *node.comparators)
        case ast.Call(func=ast.Name(id=name), keywords=[]) if name in FUNCTIONS or name in WHOLE:
            function, counts = FUNCTIONS.get(name, (name, (1,)))
            if len(node.args) not in counts:
                raise InputError(
                    f"In the formula, {name} takes {counts[0]}{' or more' * (len(counts) > 1)} in its brackets."
                )
            term = applied(function, *node.args)
            if name in WHOLE and not term.names:
                raise InputError(f"In the formula, {name} needs a track in its brackets.")
            return term
    raise InputError("The formula may hold only tracks, numbers, functions, + - * / ^, comparisons, and, or and not.")
