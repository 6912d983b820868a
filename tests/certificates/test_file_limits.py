"""A small certificate file cannot keep `prove --check` busy: past a limit it is refused, with the reason."""

import json
import signal
from dataclasses import replace

import pytest
from click.testing import CliRunner

from tdcore import InputError
from verify import Claim, certified, find_claim
from verify.auto import limits
from verify.auto.source import parsed
from verify.certificates import recheck
from verify.cli import main
from verify.fw import T, a, t, w, x, y
from verify.language import sum_of
from verify.proving import attempt

STATEMENT = [sum_of(t, 1, T, (y[t] - w @ x[t]) ** 2) <= a]
# Lemma 3.1 of Sun and Bagnell. With d[t] = e[t] − γe[t + 1], each step leaves γ(e[t + 1] − e[t])².
PROOF = (
    "Induction(t, -1, T - 1, invariant=(1 - gamma) ** 2 * sum_of(s, 0, t, e[s] ** 2)"
    " <= sum_of(s, 0, t, d[s] ** 2) + gamma * (1 - gamma) * (e[t + 1] ** 2 - e[0] ** 2),"
    " base=[], step=[(gamma, square(e[t + 1] - e[t]))], end=[])"
)
TEN = "(" + " + ".join(f"y[{i}]" for i in range(10)) + ")"


def nested(template, times, innermost="a"):
    return template.format(nested(template, times - 1, innermost)) if times else innermost


def saved(folder, *arguments):
    empty = dict.fromkeys(["minimized", "stated", "factor", "period", "case"])
    content = {"format": 2, "claim": "sb.lemma-3.1", "settings": {}, "arguments": arguments, **empty}
    (folder / "proof.json").write_text(json.dumps(content))
    return folder / "proof.json"


TOO_LARGE = {
    "a power": ("[(a ** 65,)]", "power above 64"),
    "a vast power": (f"[(2 ** {10**30},)]", "power above 64"),
    "nested powers of a variable": (f"[({nested('({}) ** 64', 6)},)]", "degree above 500"),
    "nested powers of a number": (f"[({nested('({}) ** 64', 6, '9')},)]", "1,000 digits"),
    "nested powers of a fraction": (f"[({nested('({}) ** 64', 6, 'Fraction(1, 9)')},)]", "1,000 digits"),
    "nested squares": (f"[({nested('norm2({} * w)', 40)},)]", "degree above 500"),
    "powers under a division": (f"[({nested('(1 / {}) ** 64', 6)},)]", "degree above 500"),
    "a long number": (f"[({10**1000},)]", "1,000 digits"),
    "a long number in hexadecimal": (f"[(0x{'f' * 100_000},)]", "1,000 digits"),
    "a power of a sum": (f"[({TEN} ** 30,)]", "500,000 terms"),
    "a power of a sum under a root": (f"[(sqrt({TEN} ** 30),)]", "500,000 terms"),
    "a power of a sum in a condition": (f"Cases({TEN} ** 30 <= 0, [], [])", "500,000 terms"),
    "a product of sums": (f"[({' * '.join([TEN] * 9)},)]", "500,000 terms"),
    "a product of facts": (f"[(1, {f'0 <= {TEN}, ' * 9})]", "500,000 terms"),
    "many parts": (f"[{f'({TEN} ** 8,), ' * 100}]", "500,000 terms"),
    "words that repeat their argument": (f"[({nested('ln(absolute({}))', 30)},)]", "200,000 symbols"),
    "a long sum": ("[(sum_of(s, 1, 10 ** 9, y[s]),)]", "index is beyond"),
    "a long product": ("[(power(2, 10 ** 9),)]", "index is beyond"),
    "a far entry": ("[(y[t + 10 ** 9],)]", "index is beyond"),
    "a late base": ("Induction(t, 10 ** 9, T, 0 <= a, [], [], [])", "index is beyond"),
    "deep signs": (f"[({'-' * 200}a,)]", "150 deep"),
    "signs too deep for Python": (f"[({'-' * 100_000}a,)]", "150 deep"),
    "a sum too deep for Python": (f"[({'a+' * 50_000}a,)]", "150 deep"),
    "deep cases": (nested("Cases(0 <= a, [], {})", 160, "[]"), "150 deep"),
    "a long text": (f"[{'(a,), ' * 40_000}]", "200,000 characters"),
}


@pytest.mark.parametrize("name", TOO_LARGE)
def test_an_argument_past_a_limit_is_refused(name):
    text, reason = TOO_LARGE[name]
    with pytest.raises(InputError, match=f"cannot be read: .*{reason}"):
        parsed(text, STATEMENT)


@pytest.mark.parametrize("weight", ["a ** 64", str(10**1000 - 1), f"{TEN} ** 8", "y[1000]", "-" * 100 + "a"])
def test_an_argument_within_the_limits_is_read(weight):
    assert len(parsed(f" [({weight},)]", STATEMENT)) == 1


@pytest.mark.parametrize("text", ["[()]", "[a]", "3", "[(Fraction(1, 0),)]", f"[(({TEN},) * 2,)]", "\0"])
def test_a_malformed_argument_gets_a_short_message(text):
    with pytest.raises(InputError, match=r"cannot be read: .{10,200}$"):
        parsed(text, STATEMENT)


def test_a_mistyped_argument_is_quoted_where_it_goes_wrong():
    with pytest.raises(InputError, match=r"invalid character '≤'.*near .* ≤ sum_of"):
        parsed(PROOF.replace("<=", "≤"), STATEMENT)


def test_the_command_refuses_nested_powers(tmp_path):
    text = PROOF.replace("(gamma,", f"({nested('(1 + {}) ** 64', 4, 'gamma')},")
    result = CliRunner().invoke(main, ["prove", "sb.lemma-3.1", "--check", str(saved(tmp_path, text))])
    assert result.exit_code == 2 and "the certificate cannot be read" in result.output


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="this system has no timer of processor time")
def test_what_only_the_equations_make_large_is_stopped_by_the_clock(tmp_path, monkeypatch):
    """As written this is one term. The hypothesis makes it a sum of ten, to the power 64."""
    lemma, handler = find_claim("sb.lemma-3.1"), signal.getsignal(signal.SIGVTALRM)
    assert recheck(lemma, saved(tmp_path, PROOF)).succeeded

    monkeypatch.setattr(limits, "SECONDS", 0.2)
    claim = Claim(lemma.id, given=[T >= 10, a == sum(y[i] for i in range(1, 11))], then=a**2 >= 0)
    path = saved(tmp_path, "[(1, square(a ** 32))]")
    with pytest.raises(InputError, match=r"more than 0\.2 s"):
        recheck(claim, path)
    assert "more than 0.2 s" in attempt(replace(claim, proof=certified(path, a**2 >= 0))).failure
    assert signal.getitimer(signal.ITIMER_VIRTUAL) == (0, 0) and signal.getsignal(signal.SIGVTALRM) == handler
