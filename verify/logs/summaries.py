"""A spreadsheet's row of totals or averages, which would pass for a trial."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial, reduce
from typing import Any

import numpy as np

from tdcore import InputError

EDGE = 20  # rows at each end of a log whose text is kept for this check

# What spreadsheets, pandas and people call such rows, in the most common languages.
SUMS_AND_MEANS = (
    "(?:sub|sous-|grand|eind)?tota(?:ls?|les?|li|lt|ux|is|al)|sums?|(?:gesamt|zwischen)?summe|summa|somm?[ae]"
    "|suma|som|(?:ins)?gesamt|(?:gesamt|teil)?ergebnis|razem|celkem|součet|összesen|yhteensä|i alt|toplam"
    "|jumlah|overall|итого?|всего|сумма|разом|σύνολο|[合総總小]計|[合总小]计|합계|총계|[Σ∑]"
    "|averages?|avg|means?|mittel(?:wert)?|durchschnitt|moyenne|m[eé]dia|promedio|gemiddelde?|medel(?:värde)?"
    "|gennemsnit|gjennomsnitt|keskiarvo|średnia|průměr|átlag|ortalama|среднее|平均[値值]?|평균|[Ø⌀]"
)
OTHER_STATISTICS = (
    r"(?:m[aá]x|m[ií]n)(?:imum|imo)?|m[eé]dian[ae]?|count|anzahl|nombre|std?\.? ?dev(?:\.?[ps])?|std|sd"
    "|var(?:iance)?|standard deviation|standardabweichung|écart.type|summary"
)
SPREADS = [partial(spread, ddof=ddof) for spread in (np.std, np.var) for ddof in (0, 1)]
STATISTICS = [np.sum, np.mean, np.median, np.min, np.max, np.size, *SPREADS]


class _Trials:
    """Row t, and the rows that it might sum up. A column is looked at only when it is needed."""

    def __init__(self, x: Any, r: np.ndarray, t: int) -> None:
        self.x, self.r, self.t, self.rows = x, r, t, slice(t) if t else slice(1, None)

    def __iter__(self) -> Iterator[tuple[float, np.ndarray]]:
        """The row's number and the others' in each column. The reward, which mostly settles it, is first."""
        yield self.r[self.t], self.r[self.rows]
        x: Any = self.x if isinstance(self.x, np.ndarray) else self.x.tocsc()
        for j in range(x.shape[1]):
            column = np.asarray(x[:, j], float) if x is self.x else x[:, [j]].toarray()[:, 0]
            yield column[self.t], column[self.rows]


def refuse_summaries(x: Any, r: np.ndarray, texts: Mapping[int, list[str]]) -> None:
    """`texts` has the cells that are not features or rewards, for the rows near either end, if it is read."""
    T = len(r)
    # A cell too large for float64 can only be in an exact run, and summaries are not sought there.
    with suppress(OverflowError), np.errstate(all="ignore"):
        r = np.asarray(r, float)
        for t in [*range(max(2, T - EDGE // 2), T), *([0] if T > 2 else [])]:
            trials = _Trials(x, r, t)
            neighbours = [cells for s, cells in texts.items() if (s < t if t else s > 0)]
            labels = _labels_apart(
                texts.get(t, []), neighbours, [cells for s, cells in texts.items() if s != t]
            )
            if _is_summary(trials, labels):
                named = f" ({next(iter(labels))[:40]!r})" if any(labels) else ""
                raise InputError(
                    f"row {t + 1}{named} is a summary, such as a total of those "
                    f"{'above' if t else 'below'} it, and not a trial: delete it"
                )


def _labels_apart(cells: list[str], neighbours: list[list[str]], others: list[list[str]]) -> dict[str, bool]:
    """The cells that no other row repeats, and whether each stands where trials have a number or a date."""

    def numbered(cell: str) -> bool:
        return any(map(str.isdigit, cell))

    return {
        cell: not numbered(cell) and all(numbered(row[j]) for row in neighbours)
        for j, cell in enumerate(cells)
        if all(row[j] != cell for row in (others if cell else neighbours))
    }


def _is_summary(trials: _Trials, labels: dict[str, bool]) -> bool:
    """The less that a label says, the more the numbers must: a trial can equal a mean by chance."""

    def agrees(statistics: list[Any], close: Callable[[float, Any], Any] = _rounds_from) -> bool:
        """Whether one statistic gives every number of the row."""
        for statistic in statistics:
            places = True
            for shown, column in trials:
                if not np.any(places := places & close(shown, statistic(column))):
                    break
            else:
                return True
        return False

    (reward, rewards), out_of_place = next(iter(trials)), any(labels.values())
    for label, odd in labels.items():
        name = re.sub(r"^\W*(?:grand )?|\W*$", "", label.lower()) or label
        if re.fullmatch(SUMS_AND_MEANS, name, re.IGNORECASE):
            if odd or _rounds_from(reward, np.array([rewards.sum(), rewards.mean()])).any():
                return True
        elif re.fullmatch(OTHER_STATISTICS, name) and (odd or agrees(STATISTICS)):
            return True
        if re.search(rf"(?<!\w)(?:{SUMS_AND_MEANS})(?!\w)", label, re.IGNORECASE):  # as in "Week 2 total"
            if not (
                agrees([np.mean, _subtotals]) or (reward not in rewards and _equals(reward, rewards.sum()))
            ):
                return False
            return not reduce(np.logical_and, (column == shown for shown, column in trials)).any()
    if not (
        agrees([np.sum, np.mean])
        if out_of_place
        else len(rewards) >= 5 and agrees([np.sum, np.mean], _equals)
    ):
        return False
    unseen = {v for v, column in trials if v and v not in column}
    return len(unseen) >= (1 if out_of_place else 2)


def _subtotals(column: np.ndarray) -> np.ndarray:
    """The sums of the last two entries, the last three, and so on."""
    return np.cumsum(column[::-1])[1:]


def _rounds_from(shown: float, values: Any) -> Any:
    """Which of the values could be shown as this number. A small whole number is taken at its word."""
    decimals = len(np.format_float_positional(shown).partition(".")[2])
    slack = 0.5 * 10.0**-decimals if decimals or abs(shown) >= 10 else 0.005
    return abs(values - shown) <= max(slack, 1e-3 * abs(shown))


def _equals(shown: float, values: Any) -> Any:
    return abs(values - shown) <= 1e-9 * abs(shown)
