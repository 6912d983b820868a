"""Every format gives the clean CSV's log, and Gymnasium's flags say where and how episodes end."""

import gzip
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from tdcore import CONTINUES, TERMINAL, TRUNCATED, InputError
from verify.logs import arrays, read_log, text

FRAME = pd.DataFrame(
    {
        "x0": [1, 2, 3, 4, 5],
        "x1": [0.1, -2.5, 1e-7, 0, 1 / 3],
        "x_on": [True, False, True, True, False],
        "reward": [0.3, 1, -1, 2, 0],
        "terminated": [False, True, False, False, False],
        "truncated": [False, False, False, True, False],
        "day": pd.date_range("2020-01-01", periods=5),
    }
)
NUMBERS = [[1, 0.1, 1, 0.3], [2, -2.5, 0, 1], [3, 1e-7, 1, -1], [4, 0, 1, 2], [5, 1 / 3, 0, 0]]
ENDS = [CONTINUES, TERMINAL, CONTINUES, TRUNCATED, TRUNCATED]


def numbers_of(log):
    return np.column_stack([log.x, log.r]).tolist()


def two_sheets(frame, path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"about": ["a log"]}).to_excel(book, sheet_name="Notes")
        frame.to_excel(book, sheet_name="Steps", startrow=2, startcol=1)


SAVERS = {
    "a.csv": pd.DataFrame.to_csv,
    "a.csv.gz": pd.DataFrame.to_csv,
    "a.tsv.gz": lambda frame, path: frame.to_csv(path, sep="\t"),
    "a.parquet": pd.DataFrame.to_parquet,
    "indexed.parquet": lambda frame, path: frame.set_index(["day", "x0"]).to_parquet(path),
    "nullable.parquet": lambda frame, path: frame.convert_dtypes().to_parquet(path, row_group_size=2),
    "decimal.parquet": lambda frame, path: frame.assign(
        reward=[Decimal(str(r)) for r in frame.reward], x0=frame.x0.astype("category")
    ).to_parquet(path),
    "a.xlsx": pd.DataFrame.to_excel,
    "sheets.xlsx": two_sheets,
}


@pytest.mark.parametrize("name", SAVERS)
def test_each_format_gives_the_same_log(tmp_path, name):
    SAVERS[name](FRAME, tmp_path / name)
    log = read_log(tmp_path / name, features="x0,x1,x_on")
    assert numbers_of(log) == NUMBERS and log.stream(1).ends.tolist() == ENDS
    assert read_log(tmp_path / name, arithmetic="exact").stream(1).r[0] == Fraction(3, 10)


@pytest.mark.parametrize("name", ["a.csv.gz", "a.parquet", "a.xlsx"])
def test_a_missing_cell_or_a_damaged_file_is_refused(tmp_path, name):
    SAVERS[name](FRAME.assign(reward=[1, 2, None, 4, 5]), path := tmp_path / name)
    with pytest.raises(InputError, match=r"row 3 .*'reward'.* is empty"):
        read_log(path)
    SAVERS[name](FRAME, path)
    whole = path.read_bytes()
    for content in (whole[: len(whole) // 2], b"x,reward\n1,2\n", b""):
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"gzip|Parquet|xlsx|is empty"):
            read_log(path)


def test_a_row_of_totals_is_refused_in_parquet_too(tmp_path):
    pd.DataFrame({"x": [1, 2, 3, 4, 5, 15], "reward": [1, 0, 2, 0, 4, 7]}).to_parquet(tmp_path / "a.parquet")
    with pytest.raises(InputError, match="row 6 is a summary"):
        read_log(tmp_path / "a.parquet")


def test_parquet_is_read_the_same_a_row_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(arrays, "BLOCK", 1)
    test_a_parquet_column_may_hold_whole_states(tmp_path)
    test_each_format_gives_the_same_log(tmp_path, "decimal.parquet")
    test_a_missing_cell_or_a_damaged_file_is_refused(tmp_path, "a.parquet")


def test_a_parquet_column_may_hold_whole_states(tmp_path):
    states = {"obs": [[1, 2], [3, 4.5]], "next_obs": [None, [5, 6]], "reward": 1, "truncated": True}
    pd.DataFrame(states).to_parquet(path := tmp_path / "a.parquet")
    log = read_log(path, features="obs")
    assert log.features == ["obs[0]", "obs[1]"] and numbers_of(log) == [[1, 2, 1], [3, 4.5, 1]]
    assert log.stream(1).x_next.tolist() == [[0, 0], [5, 6]] and log.stream(1).blind_cuts.tolist() == [0]
    pd.DataFrame(states | {"obs": [[1], [2, 3]]}).to_parquet(path)
    with pytest.raises(InputError, match="same length"):
        read_log(path, features="obs")


def test_a_blank_row_of_a_sheet_is_skipped_with_a_note(tmp_path):
    FRAME.reindex([0, 9, 1, 2, 3, 4]).to_excel(tmp_path / "a.xlsx", index=False)
    log = read_log(tmp_path / "a.xlsx")
    assert numbers_of(log) == NUMBERS and log.notes == ["Skipped 1 row(s) of empty cells, from line 3."]


def test_between_two_logs_in_a_workbook_the_user_chooses(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        FRAME.to_excel(book, sheet_name="train")
        FRAME[:2].to_excel(book, sheet_name="test")
    with pytest.raises(InputError, match="--sheet among: 'train', 'test'"):
        read_log(path)
    assert numbers_of(read_log(path, sheet="Test")) == NUMBERS[:2]


@pytest.fixture(params=["by row", "pyarrow"])
def read(request, tmp_path, monkeypatch):
    if request.param == "pyarrow":
        monkeypatch.setattr(text, "SMALL_BLOCK", 0)

    def read(rows, **options):
        (tmp_path / "a.gz").write_bytes(gzip.compress("\n".join(rows.split()).encode()))
        return read_log(tmp_path / "a.gz", **options).stream(0.5)

    return read


@pytest.mark.parametrize(
    ("rows", "options", "ends"),
    [
        ("x,reward,Terminated,TRUNCATED 1,1,TRUE,true 1,1,False,True 1,1,0,0.0 1,1,1,0", {}, [2, 1, 0, 2]),
        (
            "x,reward,done,late 1,1,1,0 1,1,0,1 1,1,0,0",
            {"terminated": "done", "truncated": "late"},
            [2, 1, 1],
        ),
        ("x,reward,terminated,e 1,1,0,a 1,1,1,b 1,1,0,c", {"episode": "e"}, [1, 2, 1]),
        ("x,reward,truncated,e 1,1,0,a 1,1,1,b 1,1,0,c", {"episode": "e"}, [2, 1, 2]),
        ("x,reward,truncated 1,1,1 1,1,1", {"truncated": ""}, [0, 2]),
    ],
)
def test_flags_say_how_episodes_end(read, rows, options, ends):
    assert read(rows, **options).ends.tolist() == ends


@pytest.mark.parametrize("name", ["next_x0", "x0_next", "x_next0", "then"])
def test_the_next_state_may_be_given_at_some_cuts_only(read, name):
    options = {"next_features": name} if name == "then" else {}
    stream = read(f"x0,reward,truncated,{name} 1,1,0, 2,1,1,7 3,1,1,nan 4,1,0,5 5,1,0,6", **options)
    assert stream.x_next.tolist() == [[2], [7], [0], [5], [6]] and stream.blind_cuts.tolist() == [2]


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("x,reward,truncated 1,1,0 1,1,2", {}, "row 2, column 'truncated': a flag is"),
        ("x,reward,truncated,next_x 1,1,0, 1,1,,1", {}, "row 2 .* 'truncated': the cell is empty"),
        ("x,reward,truncated,e 1,1,1,a 1,1,1,a", {"episode": "e"}, "row 1 is flagged"),
        ("x,reward,truncated,next_x 1,1,0,2 3,1,1,4", {}, "row 1 does not end its episode"),
        ("x0,x1,reward,truncated,next_x0,next_x1 1,1,1,1,,2", {}, "some of its next features"),
        ("x0,x1,reward,n 1,1,1,1", {"next_features": "n"}, "2 feature.*1 next"),
        ("x,reward,done 1,1,1", {"terminated": "done", "truncated": "done"}, "cannot be both"),
        ("x,reward,truncated 1,1,1", {"features": "x,truncated"}, "no feature"),
    ],
)
def test_columns_that_disagree_are_refused(read, rows, options, message):
    with pytest.raises(InputError, match=message):
        read(rows, **options)


def test_a_long_file_with_flags_is_not_read_by_row(tmp_path, monkeypatch):
    x = np.random.default_rng(0).normal(size=20_000)
    frame = pd.DataFrame({"x": x, "reward": x < 0, "truncated": x > 1, "next_x": np.where(x > 1, x, np.nan)})
    frame.to_csv(tmp_path / "a.csv")
    monkeypatch.delattr(text._Reader, "by_row")
    stream = read_log(tmp_path / "a.csv").stream(0.5)
    assert (stream.r == (x < 0)).all() and (stream.ends[:-1] == (x > 1)[:-1]).all()
