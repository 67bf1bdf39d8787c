"""Whether a type checker on this system stops part of the way through a Python module."""

import ast
import sys
import warnings
from collections.abc import Iterable


def _name(node: ast.expr) -> str:
    return ast.unparse(node) if isinstance(node, ast.Name | ast.Attribute) else ""


def _texts(node: ast.expr) -> tuple[str, ...] | None:
    items = node.elts if isinstance(node, ast.Tuple | ast.List | ast.Set) else [node]
    values = [item.value if isinstance(item, ast.Constant) else None for item in items]
    texts = tuple(value for value in values if isinstance(value, str))
    return texts if len(texts) == len(values) else None


def _truth(node: ast.expr) -> bool | None:
    """As a type checker takes it. `None` is for what it leaves open."""
    match node:
        case ast.Constant(bool(value)):
            return value
        case ast.UnaryOp(ast.Not(), operand):
            return None if (truth := _truth(operand)) is None else not truth
        case ast.BoolOp(operator, values):
            deciding, truths = isinstance(operator, ast.Or), list(map(_truth, values))
            if deciding in truths:
                return deciding
            return None if None in truths else not deciding
        case ast.Compare(left, [test], [right]) if _name(left) == "sys.platform":
            if (texts := _texts(right)) and isinstance(
                test, ast.Eq | ast.NotEq | ast.In | ast.NotIn
            ):
                return (sys.platform in texts) == isinstance(test, ast.Eq | ast.In)
        case ast.Call(function, [start]) if _name(function) == "sys.platform.startswith":
            return None if (texts := _texts(start)) is None else sys.platform.startswith(texts)
    return True if _name(node).rpartition(".")[2] == "TYPE_CHECKING" else None


def _stops(statements: Iterable[ast.stmt]) -> bool:
    for statement in statements:
        match statement:
            case ast.Raise():
                return True
            case ast.Assert(test) if _truth(test) is False:
                return True
            case ast.If(test, body, otherwise) if (truth := _truth(test)) is not None:
                if _stops(body if truth else otherwise):
                    return True
    return False


def is_for_another_system(text: str) -> bool:
    if "sys.platform" not in text:
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            return _stops(ast.parse(text.removeprefix("\ufeff")).body)
    except (SyntaxError, ValueError, RecursionError):
        return False
