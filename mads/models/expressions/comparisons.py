"""A comparison as a number: 1 where it holds and 0 where it does not, which is Iverson's bracket."""

import sympy as sp

from mads.models.expressions.constants import sign


class Comparison(sp.Function):
    """Of two expressions. It becomes 1 or 0 as soon as their difference is a number whose sign can be told."""

    nargs = 2
    is_real = is_nonnegative = True
    mark: str
    latex_mark: str
    signs: tuple[int, ...]  # those of the difference for which it holds

    @classmethod
    def eval(cls, left: sp.Expr, right: sp.Expr) -> sp.Expr | None:
        difference = left - right
        found = sign(difference) if difference.is_number else None
        return None if found is None else sp.Integer(int(found in cls.signs))


class Above(Comparison):
    mark, latex_mark, signs = ">", ">", (1,)


class AtLeast(Comparison):
    mark, latex_mark, signs = ">=", r"\geq", (0, 1)


class Below(Comparison):
    mark, latex_mark, signs = "<", "<", (-1,)


class AtMost(Comparison):
    mark, latex_mark, signs = "<=", r"\leq", (-1, 0)


class Equal(Comparison):
    mark, latex_mark, signs = "==", "=", (0,)


class Unequal(Comparison):
    mark, latex_mark, signs = "!=", r"\neq", (-1, 1)


BY_MARK = {kind.mark: kind for kind in (Above, AtLeast, Below, AtMost, Equal, Unequal)}
