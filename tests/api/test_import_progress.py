import json
from contextlib import contextmanager

import openpyxl
import pytest

from turnproof import import_logs
from turnproof.errors import InputError

HEADER = ["dialog_id", "turn_id", "role", "content"]
ROWS = [[f"d{n}", 1, role, f"{role} says {n}"] for n in range(1500) for role in ("user", "assistant")]


def write(path, rows):
    records = [dict(zip(HEADER, row, strict=True)) for row in rows]
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in [HEADER, *rows]:
            book.active.append(row)
        book.save(path)
    elif path.suffix == ".csv":
        path.write_text("\n".join(",".join(map(str, row)) for row in [HEADER, *rows]))
    elif path.suffix == ".json":
        path.write_text(json.dumps({"data": records}))
    else:
        path.write_text("\n".join(map(json.dumps, records)))
    return path


@pytest.mark.parametrize("name", ["log.jsonl", "log.json", "log.csv", "log.xlsx"])
def test_the_bar_moves_while_one_file_is_read(tmp_path, name):
    bars = []

    @contextmanager
    def progress(total, label):
        bars.append(bar := {"total": total, "label": label, "done": 0})
        yield lambda: bar.update(done=bar["done"] + 1)

    import_logs(write(tmp_path / name, ROWS), progress=progress)
    assert bars.pop() == {"total": 100, "label": f"Reading {name}, %", "done": 100}

    # Where reading stops shows that the bar did not leap at the start or the end.
    broken = [*ROWS[:2000], ["d", 1, "nobody", "?"], *ROWS[2000:]]
    with pytest.raises(InputError, match="nobody"):
        import_logs(write(tmp_path / name, broken), progress=progress)
    assert 60 <= bars.pop()["done"] <= 80
