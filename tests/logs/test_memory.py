"""Large and hostile tables, each read by a process with a cap on its memory."""

import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

from tests.support.app import running_server

READ = """
import resource, sys
from turnproof.logs import read_log
from turnproof.logs.tables import tidying
resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[2]) * 2**20,) * 2)
tidying.MAX_TABLE_MESSAGES = 50_000
try:
    print(len(read_log(sys.argv[1]).dialogs))
except ValueError as error:
    print(error)
"""
resource = pytest.importorskip("resource")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")


def read_within(megabytes, path):
    return subprocess.check_output([sys.executable, "-c", READ, path, str(megabytes)], text=True).strip()


@pytest.mark.parametrize(
    ("sheets", "cell", "cause"),
    [(30, "S1000000", "nearly empty"), (1, "S1000000", "nearly empty"), (150, "S10000", "past the limit")],
)
def test_a_small_workbook_with_far_cells_is_refused(tmp_path, sheets, cell, cause):
    book = openpyxl.Workbook()
    for _ in range(sheets):
        sheet = book.create_sheet()
        sheet["A1"] = sheet[cell] = "x"
    book.save(tmp_path / "far.xlsx")
    assert cause in read_within(150, tmp_path / "far.xlsx")


def test_formatting_far_below_a_table_costs_nothing(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["question", "answer"])
    book.active.append(["q", "a"])
    book.active["Z1000000"].number_format = "0.00"
    book.save(tmp_path / "styled.xlsx")
    assert read_within(150, tmp_path / "styled.xlsx") == "1"


def test_a_csv_is_held_only_as_its_bytes_and_its_dialogs(tmp_path):
    rows = (f"{n // 2},{('user', 'bot')[n % 2]},{n} {'word ' * 300}\n" for n in range(20_000))
    (tmp_path / "long.csv").write_text("chat,role,text\n" + "".join(rows))
    assert read_within(150, tmp_path / "long.csv") == "10000"


def test_too_many_rows_are_refused_before_any_is_kept(tmp_path):
    (tmp_path / "many.csv").write_text("chat,role,text\n" + "1,user,q\n1,bot,a\n" * 1_500_000)
    assert "limit of 50,000 messages" in read_within(150, tmp_path / "many.csv")


def test_an_upload_is_stored_a_part_at_a_time(tmp_path):
    table = "chat,role,text\n" + "".join(f"{n},user,q{n}\n{n},bot,a\n" for n in range(20_000))
    with running_server(tmp_path) as app:
        app.call("POST", "dialogs/import", content=b"question,answer\nq,a")
        held = int(Path(f"/proc/{app.process.pid}/status").read_text().partition("VmData:")[2].split()[0])
        resource.prlimit(app.process.pid, resource.RLIMIT_DATA, (held * 1024 + 65 * 2**20,) * 2)
        assert app.call("POST", "dialogs/import", content=table)["dialogs"] == 20_000
