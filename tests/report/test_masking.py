import subprocess
import sys

import pytest

from turnproof.report.changes import Section
from turnproof.report.markdown import Table, write_summary


@pytest.fixture
def summary(tmp_path):
    def write(text):
        table = Table("Turns", ["Expected"], [[text]])
        write_summary(
            tmp_path / "summary.md", "Done", [text], [text], table, leading=[Section("New", [text])]
        )
        return (tmp_path / "summary.md").read_text(encoding="utf-8").replace("\\", "")

    return write


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Пишите на dana.w@corp.com.", "Пишите на d•••@•••."),
        ("in “write to dana.w@cor…”", "in “write to d•••@•••…”"),
        ("in “card 4276 3801 5529 7…”", "in “card •••• •••• •••• •…”"),
        ("Звоните +7 (916) 402-77-35", "Звоните +• (•••) •••-••-35"),
        ("по заказу звонили с 89164027735", "по заказу звонили с •••••••••35"),
        ("Call 8 800 555-35-36", "Call • ••• •••-••-36"),
        ('phone: "4155550132"', 'phone: "••••••••32"'),
        ("Card 4111 1111 1111 1111", "Card •••• •••• •••• 1111"),
        ("order 2025550148 of 2026-03-14 for 1 250 000 ₽", "order 2025550148 of 2026-03-14 for 1 250 000 ₽"),
    ],
)
def test_every_part_is_masked(summary, text, shown):
    assert summary(text).count(shown) == 4


def test_a_change_behind_the_mask_still_shows(summary):
    text = "+7 916 402-77-35 → +7 916 403-77-35, was 89164027735; ann@a.com → ann@b.com"
    assert "+• ••• •••-••-35 → +• ••• •••-••-35 (2), was •••••••••35; a•••@••• → a•••@••• (2)" in summary(
        text
    )


def test_a_card_at_the_cut_of_a_cell_is_masked(summary):
    assert "4111" not in summary("word " * 37 + "4111 1111 1111 1111")


def test_importing_it_loads_no_finder():
    code = "import sys, turnproof.report.markdown; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "personal.numbers" not in loaded
    assert "phonenumbers" not in loaded
    assert "masking" in loaded
