import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillway.skills.common.sheets import packing
from skillway.skills.common.sheets.book import read_book

VALUES = st.one_of(st.none(), st.integers(-5, 10**6), st.sampled_from([0.5, 1e20]), st.text("a中\0😀\n", max_size=3))


@settings(max_examples=150)
@given(st.lists(st.tuples(VALUES, st.integers(1, 4)), max_size=20))
def test_a_column_comes_back_from_json_as_it_was(runs):
    column = [value for value, times in runs for _ in range(times)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(packing, "BATCH_ROWS", 2)
        patch.setattr(packing, "_MAX_VALUES", 3)
        assert packing.unpack(orjson.loads(orjson.dumps(packing.pack(column)))) == column


def test_a_long_file_keeps_every_cell_in_its_place(tmp_path):
    rows = [[f"任务 {n}", f"P{n % 7}", "same"] + ["late"] * (n == 24_000) for n in range(25_000)]
    path = tmp_path / "long.csv"
    path.write_text("".join(",".join(row) + "\r\n" for row in rows), encoding="utf-8", newline="")
    columns = read_book(path)["sheets"][0]["columns"]
    assert [list(filter(None, row)) for row in zip(*columns, strict=True)] == rows
    assert columns[1][0] is columns[1][7000]
