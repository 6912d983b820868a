"""A log as people save it gives the numbers that were meant, or an error that names the cause."""

import csv
import random
from fractions import Fraction

import numpy as np
import pytest

from tdcore import InputError, outcomes
from verify.data import US_MACRO, us_macro
from verify.logs import limits, read_log, text

CLEAN = "day,x1,x2,reward\nmon,1,-0.5,2.25\ntue,0.1,3,0\nwed,2,1e3,-1\n"
NUMBERS = [[1, -0.5, 2.25], [0.1, 3, 0], [2, 1000, -1]]
SEMICOLONS = CLEAN.replace(",", ";")


def numbers_of(log):
    return np.column_stack([log.x, log.r]).tolist()


@pytest.fixture(params=["by row", "pyarrow", "pyarrow, a line a block"])
def read(request, tmp_path, monkeypatch):
    """Each test reads its file in every way that a long file's blocks might be read."""
    if "pyarrow" in request.param:
        monkeypatch.setattr(text, "SMALL_BLOCK", 0)
    if "block" in request.param:
        monkeypatch.setattr(text, "BLOCK", 1)

    def read(content, **options):
        path = tmp_path / "log.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_log(path, **options)

    return read


SAME = {
    "clean": (CLEAN, {}),
    "tabs": (CLEAN.replace(",", "\t"), {}),
    "semicolons": (SEMICOLONS, {}),
    "decimal commas": (SEMICOLONS.replace(".", ","), {"decimal": ","}),
    "byte-order mark": ('\ufeff"x1",x2,reward\n1,-.5,2.25\n.1,3,0\n2,1000,-1', {}),
    "windows": (CLEAN.replace("\n", "\r\n"), {}),
    "old mac": (CLEAN.replace("\n", "\r"), {}),
    "letter case": (CLEAN.upper(), {}),
    "spaces": (CLEAN.replace(",", " , "), {}),
    "blank lines": (CLEAN.replace("\n", "\n\n  \n"), {}),
    "empty rows at the end": (CLEAN + ",,,\n,,,\n", {}),
    "spacer": (CLEAN.replace("tue", ",,,\ntue"), {"skip_empty_rows": True}),
    "title": ("Daily reward, in euros\n\n" + CLEAN, {}),
    "sep line": ("sep=;\n" + SEMICOLONS, {}),
    "hash": (CLEAN.replace("tue", "#tue"), {}),
    "quoted text": (CLEAN.replace("tue", '"a,""b""\nthu,7,7,7\n"'), {}),
    "quoted text, last": ('x1,x2,reward,note\n1,-.5,2.25,"a\n7,7,7,b"\n.1,3,0,\n2,1000,-1,5"\n', {}),
    "minus sign": (CLEAN.replace("-", "\N{MINUS SIGN}"), {}),
    "fraction": (CLEAN.replace("2.25", "9/4"), {}),
    "utf-16": (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
    "a day called total": (CLEAN.replace("wed", "total"), {}),
    "a person called Max": (CLEAN.replace("wed", "Max"), {}),
    **{
        f"header after {mark!r}": (f"{mark}x1,x2,reward\n1,-.5,2.25\n.1,3,0\n2,1000,-1\n", {})
        for mark in ["# ", "#", "## ", "#\t", "% ", "// ", "; ", "-- ", "# columns: ", "\ufeff# "]
    },
    "comment, reward first": ("# reward\tx1\tx2\n2.25\t1\t-.5\n0\t.1\t3\n-1\t2\t1000\n", {}),
    "comment, quoted": ('# "x1","x2","reward"\n1,-.5,2.25\n.1,3,0\n2,1000,-1\n', {}),
    "comment, then the header": ("# logged: x1, reward\n# by us\n" + CLEAN, {}),
    "a column called #": (CLEAN.replace("day", "#").replace("mon", "#1"), {}),
    "a feature called % up": ("% up,x2,reward\n1,-.5,2.25\n.1,3,0\n2,1000,-1\n", {"features": "% up,x2"}),
    "footer": (CLEAN + "# end of run\n", {}),
    "fenced": (f"```csv\n{CLEAN}```\n", {}),
    "byte-order mark in cp1252": ("\ufeffx1,x2,reward\n1,-.5,2.25\n.1,3,0\n2,1e3,-1", {"encoding": "cp1252"}),
    "glob spares the reward": (CLEAN.replace("reward", "xr"), {"reward": "xr"}),
}

REFUSED = {
    "empty file": ("", {}, "is empty"),
    "header only": ("x,reward\n", {}, "no rows"),
    "empty cell": (CLEAN.replace(",3,", ",,"), {}, r"row 2 \(line 3\), column 'x2': the cell is empty"),
    "after a blank line": (CLEAN.replace("wed,2", "\nwed,?"), {}, r"row 3 \(line 5\), column 'x1'"),
    **{
        word: (CLEAN.replace("2.25", word), {}, "row 1 .* column 'reward'")
        for word in ["NaN", "inf", "NA", "yes", "1e999", "1e999999999", "1_0", "0x10", "2%", "(1)", "1 000"]
    },
    "all values missing": (CLEAN.replace("tue", ",,,\ntue"), {}, "line 3 .* --skip-empty-rows"),
    "decimal commas": (SEMICOLONS.replace(".", ","), {}, "--decimal ,"),
    "thousands": (CLEAN.replace("1e3", '"1,000"'), {}, "thousands"),
    "thousands points": ("x;reward\n1.000;2,5\n", {"decimal": ","}, "has a point"),
    "bare decimal commas": (CLEAN.replace(".", ","), {}, "6 cell.*header has 4"),
    "short row": (CLEAN.replace(",3,", ","), {}, "row 2 .* 3 cell"),
    "open quote": ('x,reward,note\n1,2,"a\n3,4,b\n5,6,c\n', {}, "line 2 has a quote"),
    "header again": (CLEAN + CLEAN, {}, "row 4 .* 'x1' is not a number"),
    "total": (CLEAN + "Total,3.1,1002.5,1.25\n", {}, "total of those above"),
    "utf-16": (CLEAN.encode("utf-16"), {}, "--encoding utf-16"),
    "cp1252": (CLEAN.replace("mon", "é").encode("cp1252"), {}, "--encoding"),
    "no such encoding": (CLEAN, {"encoding": "zip"}, "not the name of a text encoding"),
    "no reward": (CLEAN.replace("reward", "r"), {}, "--reward among: 'day', 'x1', 'x2', 'r'"),
    "misspelt feature": (CLEAN, {"features": "x1,x3"}, "matches 'x3'"),
    "reward as a feature": (CLEAN, {"features": "x1,reward"}, "no feature"),
    "twin columns": (CLEAN.replace("x2", "x1"), {}, "more than one"),
    "no label": (CLEAN.replace("tue", " "), {"episode": "day"}, "row 2 .* 'day': the cell is empty"),
}


@pytest.mark.parametrize("form", SAME)
def test_saved_another_way(read, form):
    content, options = SAME[form]
    assert numbers_of(read(content, **options)) == NUMBERS


@pytest.mark.parametrize("form", REFUSED)
def test_refused_with_the_cause(read, form):
    content, options, message = REFUSED[form]
    with pytest.raises(InputError, match=message):
        read(content, **options)


def test_episodes_start_where_the_label_changes(read):
    log = read('e,x,reward\na,1,1\n a,1,1\n"b",1,1\n "b",1,1\nb,1,1\na,1,1\n', episode="E")
    assert log.stream(1).episode_lengths.tolist() == [2, 3, 1]


TRIALS = "when,x0,x1,reward\n{},1,2,10\n{},1,3,20\n{},1,4,31\n"
SUMMARIES = [
    *(
        f"{word},1,3,20.33"
        for word in ["Average", "MEAN:", "avg.", "Mittelwert", "Moyenne", "Promedio", "平均"]
    ),
    *(f"{word},3,9,61" for word in ["Grand Total", "Summe", "Gesamtergebnis", "Totale", "Итого", "合计"]),
    "Average,1,3,20",
    "Median,1,3,20",
    "Max,1,4,31",
    "Min,1,2,10",
    "Count,3,3,3",
    "Std dev,0,1,10.5",
    "c Total,2,7,51",
    "Total,3,9,61\nAverage,1,3,20.33\nMax,1,4,31",
]


@pytest.mark.parametrize("labels", ["abc", "123"])
def test_a_row_of_statistics_is_no_trial(read, labels):
    trials = TRIALS.format(*labels)
    for summary in SUMMARIES:
        with pytest.raises(InputError, match=r"row 4 .* is a summary"):
            read(f"{trials}{summary}\n")
    with pytest.raises(InputError, match=r"row 1 .* total of those below"):
        read(trials.replace("reward\n", "reward\nTotal,3,9,61\n"))


def test_a_summary_with_no_known_name_is_told_by_its_numbers(read):
    for summary in ("Tổng,3,9,61", ",3,9,61", "Wastani,1,3,20.33"):
        with pytest.raises(InputError, match=r"row 4 .*is a summary"):
            read(TRIALS.format(1, 2, 3) + summary)
    with pytest.raises(InputError, match="row 101 is a summary"):
        read("x0,x1,reward\n" + "".join(f"1,{t},{t % 2}\n" for t in range(100)) + "100,4950,50\n")


def test_trials_that_equal_a_statistic_by_chance_are_kept(read):
    rng = random.Random(0)
    for _ in range(25):
        rows = [
            f"{t},{rng.choice(['max', 'mean'])},1,{rng.randint(0, 2)},{rng.randint(0, 2)}" for t in range(24)
        ]
        assert len(read("\n".join(["t,policy,x0,x1,reward", *rows])).r) == 24
    titles = ["Up,1,0", "Heat,1,0", "Jaws,1,1", "Alien,1,0", "Fargo,1,0"]
    for last in ("Total Recall,1,0", "Mean Girls,1,1", "Mad Max,1,1"):
        assert len(read("\n".join(["film,x,reward", *titles, last])).r) == 6
    for rows in (["a,1,1"] * 9, ["a,0,0"] * 9, ["a,1,1", "b,1,1", "c,2,2"], ["1,1,1", "2,1,3", "end,1,7"]):
        assert len(read("\n".join(["day,x,reward", *rows])).r) == len(rows)


def episodes(read, name, labels):
    rows = "".join(f"1,1,{label}\n" for label in labels.split())
    return read(f"x0,reward,{name}\n{rows}", episode=name).stream(1).episode_lengths.tolist()


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("done", "0 0 1 0 0 1"),
        ("done", "0 0 1"),
        ("isTerminal", "1 1 1"),
        ("episode_start", "1 0 0"),
        ("d", "0.0 0.0 1.0 1.0 0.0 1.0"),
        ("d", "1.000e+00 0.000e+00 1.000e+00 0.000e+00"),
        ("d", "False False True"),
        ("fertig", "FALSCH WAHR FALSCH FALSCH WAHR"),
        ("d", "N N Y N Y"),
        ("d", "- - x - - x"),
        ("step_type", "FIRST MID MID LAST FIRST MID LAST"),
    ],
)
def test_flags_are_not_taken_for_labels(read, name, flags):
    with pytest.raises(InputError, match=r"flags .* not labels"):
        episodes(read, name, flags)


def test_labels_that_resemble_flags_are_kept(read):
    assert episodes(read, "episode", "0 0 1") == [2, 1]
    assert episodes(read, "episode", "0 1") == [1, 1]
    assert episodes(read, "parity", "0 0 1 1 0 0 1") == [2, 2, 2, 1]
    assert episodes(read, "held_out", "False False True True") == [2, 2]
    assert episodes(read, "terminal", "A A B B") == [2, 2]


def test_exact_arithmetic_reads_decimals_exactly(read):
    assert read(CLEAN, arithmetic="exact").stream(0).x[1, 0] == Fraction(1, 10)


def test_damaged_files_read_the_same_with_and_without_pyarrow(tmp_path, monkeypatch):
    def outcome(small_block, block):
        monkeypatch.setattr(text, "SMALL_BLOCK", small_block)
        monkeypatch.setattr(text, "BLOCK", block)
        try:
            log = read_log(path, episode="e")
        except InputError as error:
            return str(error)
        return numbers_of(log), log.labels.tolist()

    rng, path, accepted = random.Random(0), tmp_path / "log.csv", 0
    for _ in range(400):
        body = list("a,1,-0.5,2.25,u\na,0.1,3,0,v\nb,2,1e3,-1,w\n")
        for _ in range(rng.randint(1, 3)):
            body.insert(rng.randrange(len(body) + 1), rng.choice([*'"""",\n \t.-+e1#\ufeff\0', '"a"']))
        path.write_text("e,x1,x2,reward,note\n" + "".join(body), encoding="utf-8")
        expected = outcome(10**9, 10**9)
        assert outcome(0, 10**9) == outcome(0, 1) == expected, body
        accepted += not isinstance(expected, str)
    assert 40 < accepted < 360


def test_a_long_plain_file_is_not_read_by_row(tmp_path, monkeypatch):
    numbers = np.random.default_rng(0).normal(size=(5000, 4))
    np.savetxt(tmp_path / "log.csv", numbers, delimiter=",", header="x1,x2,x3,reward", comments="")
    monkeypatch.delattr(text._Reader, "by_row")
    assert numbers_of(read_log(tmp_path / "log.csv")) == numbers.tolist()


@pytest.mark.parametrize(("arithmetic", "rows"), [("exact", limits.MAX_EXACT_ROWS), (50, 2), ("float", 2)])
def test_a_log_past_a_limit_is_refused_before_its_end(tmp_path, monkeypatch, arithmetic, rows):
    monkeypatch.setattr(
        limits, "MAX_DIGITS_WORK" if arithmetic == 50 else "MAX_ROWS", 32 if arithmetic == 50 else rows
    )
    (tmp_path / "log.csv").write_text("x,reward\n" + "1,1\n" * (rows + 1) + "never,read\n")
    with pytest.raises(InputError, match="takes up to"):
        read_log(tmp_path / "log.csv", arithmetic=arithmetic)


def test_npz_arrays_are_columns(tmp_path):
    path = tmp_path / "log.npz"
    np.savez(path, X=[[1, 2], [3, 4]], x_more=np.float32([0.1, 0]), reward=[[True], [False]], run=["a", "b"])
    log = read_log(path, episode="run")
    assert numbers_of(log) == [[1, 2, float(np.float32(0.1)), 1], [3, 4, 0, 0]]
    assert log.stream(1).episode_lengths.tolist() == [1, 1]
    assert numbers_of(read_log(path, arithmetic="exact"))[0] == [1, 2, Fraction(13421773, 2**27), 1]


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.float32, "S1"])
def test_flags_in_an_npz_are_refused(tmp_path, dtype):
    np.savez(tmp_path / "log.npz", x=np.ones(6), reward=np.ones(6), d=np.array([0, 0, 1] * 2).astype(dtype))
    with pytest.raises(InputError, match="not labels"):
        read_log(tmp_path / "log.npz", episode="d")


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": np.array([1, None])}, "plain arrays"),
        ({"x": [[1], [2], [3]]}, r"'x' has shape \(3, 1\)"),
        ({"x": [[1, 2], [3, np.nan]]}, "row 2, column 2 of the array 'x' is nan"),
        ({"x": [1, 2], "reward": [[1, 2]]}, r"'reward' has shape \(1, 2\), and should have \(2,\)"),
        ({"x": [1j, 2]}, "complex"),
        ({"x": ["1", "2"]}, "not real numbers"),
        ({"x": [1, 2], "reward": 3}, "shape"),
        ({"x": np.zeros((2, limits.MAX_FEATURES + 1), bool)}, "takes up to"),
    ],
)
def test_a_wrong_npz_is_refused(tmp_path, arrays, message):
    np.savez(tmp_path / "log.npz", **{"reward": [1, 2]} | arrays)
    with pytest.raises(InputError, match=message):
        read_log(tmp_path / "log.npz")


def test_a_damaged_npz_is_refused_or_read_right(tmp_path):
    np.savez(path := tmp_path / "log.npz", x=[1, 2], reward=[3, 4])
    whole, refused = path.read_bytes(), 0
    for i, byte in enumerate(whole):
        path.write_bytes(whole[:i] + bytes([byte ^ 0x55]) + whole[i + 1 :])
        try:
            assert numbers_of(read_log(path)) == [[1, 3], [2, 4]]
        except InputError:
            refused += 1
    assert refused > len(whole) / 2


def test_the_shipped_rewards_are_the_next_quarters_growth():
    with open(US_MACRO, newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["reward"] for row in rows[:-1]] == [row["x_growth"] for row in rows[1:]]
    stream = us_macro(0.9)
    assert (stream.T, stream.n) == (201, 7) and abs(outcomes(stream)).max() < 14
    # The source has real GDP of 2778.801 in 1959Q2 and 12990.341 in 2009Q3.
    assert stream.r.sum() == pytest.approx(100 * np.log(12990.341 / 2778.801), abs=0.02)
