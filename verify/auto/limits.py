"""What a certificate file may ask of the checker. A few nested powers could keep it busy for ever."""

import ast
import math
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from tdcore import InputError
from verify.proof.terms import INT, ProofError, Term

MOST_CHARACTERS, MOST_DEPTH = 200_000, 150
HIGHEST_POWER, HIGHEST_DEGREE = 64, 500
MOST_DIGITS, LARGEST_INDEX = 1000, 1000
MOST_SYMBOLS, MOST_TERMS = 200_000, 500_000
SECONDS = 60.0  # of processor time, for one file


def _require(within: bool, excess: str) -> None:
    if not within:
        raise ProofError(excess)


def syntax_tree(text: str) -> ast.expr:
    too_deep = f"it is nested more than {MOST_DEPTH} deep"
    _require(len(text) <= MOST_CHARACTERS, f"an argument has more than {MOST_CHARACTERS:,} characters")
    try:
        root = ast.parse(text.strip(), mode="eval").body
    except (RecursionError, MemoryError):  # how Python's parser says so
        raise ProofError(too_deep) from None
    except SyntaxError as error:
        near = (error.text or "")[max((error.offset or 0) - 10, 0) :][:40]
        raise ProofError(f"{error.msg}, near {near!r}" if near else error.msg) from None
    level: list[ast.AST] = [root]
    for _ in range(MOST_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    _require(not level, too_deep)
    return root


class Size(NamedTuple):
    """Of a term that is multiplied out with nothing cancelling. Whatever is not arithmetic is one unknown."""

    terms: int = 1
    degree: int = 1
    height: int = 1  # the sum of the coefficients' sizes, where that of p/q is the larger of p and q


class Budget:
    """Estimates what the terms of one argument will grow to, without multiplying any of them out."""

    def __init__(self) -> None:
        self._sizes: dict[Term, Size] = {}
        self._symbols: dict[Term, int] = {}
        self._terms = 0

    def admit(self, node: Term) -> Size:
        if node not in self._sizes:
            size = self._size(node, [self.admit(each) for each in node.args])
            # Words such as `absolute` and `clip` repeat their arguments, so nesting them multiplies this.
            self._symbols[node] = 1 + sum(self._symbols[each] for each in node.args)
            _require(
                self._symbols[node] <= MOST_SYMBOLS,
                f"with its words spelt out, a formula has more than {MOST_SYMBOLS:,} symbols",
            )
            self._sizes[node] = self._counted(size, node.op in ("scale", "matmul", "outer", "power"))
        return self._sizes[node]

    def admit_product(self, factors: Sequence[Term]) -> None:
        so_far = Size(degree=0)
        for each in factors:
            so_far = self._counted(_product(so_far, self.admit(each)), multiplied=True)

    def admit_indices(self, *indices: Term) -> None:
        """The replay goes through every step between two indices that differ by a number."""
        for each in indices:
            _require(self.admit(each).height <= LARGEST_INDEX, f"an index is beyond ±{LARGEST_INDEX:,}")

    def _counted(self, size: Size, multiplied: bool) -> Size:
        self._terms += size.terms if multiplied else 0
        _require(size.degree <= HIGHEST_DEGREE, f"it has a degree above {HIGHEST_DEGREE}")
        _require(size.height < 10**MOST_DIGITS, f"it leads to a number of more than {MOST_DIGITS:,} digits")
        _require(self._terms <= MOST_TERMS, f"multiplied out, it has more than {MOST_TERMS:,} terms")
        return size

    def _size(self, node: Term, parts: list[Size]) -> Size:
        match node.op:
            case "number":
                return Size(1, 0, max(abs(node.data.numerator), node.data.denominator))
            case "named" | "transpose" | "trace":
                return parts[0]
            case "add" | "subtract" | "<=" | "<" | "==" | "if":
                left, right = parts[-2:]
                return Size(
                    left.terms + right.terms, max(left.degree, right.degree), left.height + right.height
                )
            case "scale" | "matmul" | "outer":
                return _product(*parts)
            case "divide":
                return _product(parts[0], parts[1]._replace(terms=1))
            case "power":
                (base,), k = parts, node.data
                _require(k <= HIGHEST_POWER, f"it has a power above {HIGHEST_POWER}")
                return Size(math.comb(base.terms + k - 1, k), base.degree * k, base.height**k)
            case "fold":
                self.admit_indices(*node.args[2:])
            case "apply" if node.args[0].sort[0] == INT:
                self.admit_indices(node.args[1])
        return Size()


def _product(left: Size, right: Size) -> Size:
    return Size(left.terms * right.terms, left.degree + right.degree, left.height * right.height)


class _TimeIsUp(BaseException):
    """Not an Exception, so that no step of a proof takes it for a failure and tries something else."""


@contextmanager
def checking_in_time() -> Iterator[None]:
    """Stop what no estimate foresees: equations rewrite a short term to a long one, and factoring is slow.

    The checker looks at no clock, so it is interrupted as Ctrl-C would do it. Only the main thread can be,
    and not on Windows.
    """
    can_interrupt = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    if not can_interrupt or signal.getitimer(signal.ITIMER_VIRTUAL)[0]:
        yield
        return

    def interrupt(*_: object) -> None:
        raise _TimeIsUp

    before = signal.signal(signal.SIGVTALRM, interrupt)
    try:
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS, 1)  # it repeats, in case it is swallowed
            yield
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, before)
    except _TimeIsUp:
        raise InputError(f"checking the certificate takes more than {SECONDS:g} s") from None
