import csv
import io
import zipfile
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.log_files import exchanges, outline, read
from turnproof.errors import InputError
from turnproof.logs import parse_log
from turnproof.logs.tables.grid import read_rows

HEADER = ["ID диалога", "Дата", "Отправитель", "Сообщение"]
ROWS = [
    ["007", "25.03.2024 10:00", "Клиент", 'Где мой заказ; тот, что "срочный"?\nОчень жду'],
    ["007", "25.03.2024 10:00", "Бот", "Заказ уже в пути."],
    ["007", "25.03.2024 10:02", "Клиент", "Позовите человека"],
    ["007", "25.03.2024 10:05", "Оператор", "Слушаю вас."],
    ["7", "02.04.2024 09:00", "Клиент", "4471"],
    ["7", "02.04.2024 09:01", "Бот", "Нашёл."],
]


def as_csv(rows, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def as_xlsx(rows, change=lambda sheet: None):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for cells in rows:
        book.active.append(cells)
    change(book.active)
    book.save(file)
    return file.getvalue()


def table(text, **options):
    return parse_log(text.encode(), "t.csv", **options)


def test_a_message_a_row():
    first, second = parse_log(as_csv([HEADER, *ROWS]), "t.csv").dialogs
    assert exchanges(first) == [(ROWS[0][3], "Заказ уже в пути."), ("Позовите человека", "")]
    assert (first.messages[3].content, first.messages[3].scored) == ("Слушаю вас.", False)
    assert (first.id, second.id, second.messages[0].timestamp) == ("007", "7", "2024-04-02T09:00:00")


def with_dates(spell):
    return [[id_, spell(datetime.strptime(date, "%d.%m.%Y %H:%M")), *rest] for id_, date, *rest in ROWS]


@pytest.mark.parametrize(
    "data",
    [
        as_csv([HEADER, *ROWS], "cp1251", delimiter=";"),
        as_csv([HEADER, *ROWS], "utf-16", delimiter="\t"),
        as_csv([HEADER, *ROWS], "utf-8-sig", quoting=csv.QUOTE_ALL).replace(b"?\n", b"?\r\n"),
        as_csv([["Выгрузка, март"], [], ["Отдел", "поддержка"], HEADER, *ROWS[:2], [""] * 4, *ROWS[2:]]),
        as_csv([HEADER, *ROWS[:2], HEADER, *ROWS[2:]], delimiter="|"),
        as_csv(
            [
                [" CHAT-ID ", "createdAt", "Sender", "Text:"],
                *([a, b, f" {c.upper()}", d] for a, b, c, d in ROWS),
            ]
        ),
        as_csv([HEADER, *ROWS[::-1]]),
        as_csv([HEADER, *([f'="{id_}"', *rest] for id_, *rest in ROWS)]),
        as_csv([HEADER, *with_dates(lambda time: time.strftime("%m/%d/%y %I:%M %p"))]),
        as_csv([HEADER, *with_dates(lambda time: time.strftime("%d/%m/%Y %H:%M"))]),
        as_csv([[HEADER[0], "Дата", "Время", *HEADER[2:]], *([a, *b.split(), c, d] for a, b, c, d in ROWS)]),
        as_xlsx([["Выгрузка"], [], HEADER, *with_dates(lambda time: time)]),
        as_xlsx(
            [HEADER, *ROWS[:4], [7, *ROWS[4][1:3], 4471], ROWS[5]], lambda sheet: sheet.merge_cells("A2:A5")
        ),
    ],
    ids=range(13),
)
def test_a_table_as_people_save_it(data):
    dialogs = sorted(parse_log(data, "t").dialogs, key=lambda dialog: dialog.id)
    assert dialogs == parse_log(as_csv([HEADER, *ROWS]), "t").dialogs


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Вопрос;Ответ\nq1;a1\nq2;a2", [[("q1", "a1")], [("q2", "a2")]]),
        ("session,turn,query,response\ns,10,q2,a2\ns,9,q1,a1", [[("q1", "a1"), ("q2", "a2")]]),
        ("chat,date,question,answer\ns,2024-01-02,q2,a2\ns,2024-01-01,q1,a1", [[("q1", "a1"), ("q2", "a2")]]),
        ("id,user,message,response\n1,ann,q,a", [[("q", "a")]]),
        ("Диалог,Клиент,Бот\n1,q,a\n1,bye,", [[("q", "a"), ("bye", "")]]),
        ("Чат,Вопрос,Ответ бота,Ответ оператора\n1,q,a,\n1,q2,,human", [[("q", "a"), ("q2", "")]]),
        ("id,chat id,author,type,text\n1,c,Ann,customer,q\n2,c,Max,agent,a", [[("q", "a")]]),
        ("chat,role,text\n1,клиент,q\n1,оператор,a", [[("q", "a")]]),
        ("chat,role,text\n1,customer,q\n1,agent,h\n2,customer,q\n2,bot,a", [[("q", "")], [("q", "a")]]),
        ("chat,role,text\n1,customer,q\n1,bot,a\n1,human,h", [[("q", "a")]]),
        ("chat,role,text\n1,human,q\n1,bot,a", [[("q", "a")]]),
        ('chat\trole\ttext\n1\tuser\t"Big" box\n1\tbot\ta', [[('"Big" box', "a")]]),
        ('chat, role, text\n1, user, "q, then"\n1, bot, a', [[("q, then", "a")]]),
    ],
)
def test_layouts(text, expected):
    assert [exchanges(dialog) for dialog in table(text).dialogs] == expected


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("Ref,Party,Words\n", "dialog_id=ref,role=Party,content=WORDS"),
        ("Ref,Party,Words\n", "dialog_id=A,role=B,content=C"),
        ("Export\nRef,Party,Words\n", "dialog_id=1,role=2,content=3"),
        ("C,A,B\n", "dialog_id=C,role=A,content=B"),
        ("", "dialog_id=A,role=B,content=C"),
    ],
)
def test_columns_and_roles_are_mapped(header, columns):
    text = f"{header}1,Lodger,q\n1,Log,joined\n1,Concierge,a"
    log = table(text, columns=columns, roles="lodger=user,Concierge=assistant,Log=skip")
    assert outline(log.dialogs[0]) == ["user: q", "assistant: a"]
    assert "Left out messages from 'Log': 1" in log.notes


def test_columns_leave_a_native_log_alone():
    log = read({"dialog_id": 1, "role": "user", "content": "q"}, columns="content=Words")
    assert (log.format, exchanges(log.dialogs[0])) == ("native", [("q", "")])


def test_flat_json_records_are_a_table():
    log = read(
        {"session_id": 1, "sender": "customer", "text": "q", "channel": "web"},
        {"session_id": 1, "sender": "bot", "text": "a"},
    )
    assert (log.format, exchanges(log.dialogs[0])) == ("table", [("q", "a")])
    assert log.dialogs[0].messages[0].metadata == {"channel": "web"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Ref,Party,Words\n1,a,b", "line 1: cannot tell.*--columns dialog_id=A,role=B,content=C.*'Party'"),
        ("role,text\nuser,q", "line 1: no column says which dialog.*--columns dialog_id="),
        ("id,role,text\n1,user,q\n2,bot,a", "line 1: no column says which dialog"),
        ("chat,role,text,message\n1,user,q,q", "line 1: 'text' and 'message' could both be the content"),
        ('chat,role,text\n1,user,"a\nb"\n1,Lodger,q', "line 4: unknown role 'Lodger'.*--roles 'Lodger=user'"),
        ("chat,role,text\n1,user,one, two", "line 2: 4 cells under 3 headers"),
        ('chat,role,text\n1,user,"open\n1,bot,a', "line 2: a quotation mark is not closed"),
        ("chat,role,text\n1,user,q\n,bot,a", "line 3: dialog_id is missing"),
        ("chat,question,answer\n,q,a\n1,q,a", "line 2: dialog_id is missing"),
        ("chat,role,text\n", "no dialogs found"),
    ],
)
def test_an_unclear_table_names_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        table(text)


def test_an_ambiguous_date_is_kept_and_named():
    log = table("chat,date,role,text\n1,01/02/2024 10:05,bot,a\n1,01/02/2024 10:00,user,q")
    assert exchanges(log.dialogs[0]) == [("q", "a")]
    assert log.dialogs[0].messages[0].timestamp == "01/02/2024 10:00"
    assert "is ambiguous" in log.notes[0]
    assert log.notes[1] == "Dialogs whose rows were put in order by turn_id or time: 1"


def test_other_sheets_are_named():
    data = as_xlsx([HEADER, *ROWS], lambda sheet: sheet.parent.create_sheet("Итоги", 0).append(["всего", 2]))
    assert parse_log(data, "t").notes == ["Read the sheet 'Sheet'; left out 'Итоги'."]


def with_parts(data, parts):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new:
        for name, content in ({name: old.read(name) for name in old.namelist()} | parts).items():
            new.writestr(name, content)
    return file.getvalue()


SHARED_TEXT_BOMB = {
    "xl/sharedStrings.xml": f"<sst><si><t>{'x' * 30_000}</t></si></sst>",
    "xl/worksheets/sheet1.xml": "<sheetData>" + '<row><c t="s"><v>0</v></c></row>' * 100 + "</sheetData>",
}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (as_xlsx([HEADER], lambda sheet: sheet.cell(1_000_000, 16_000, "x")), "past the limit of 20,000,000"),
        (with_parts(as_xlsx([HEADER]), {"xl/media/a": " " * 2**21}), "more than the limit of 1 MB"),
        (with_parts(as_xlsx([HEADER]), SHARED_TEXT_BOMB), "more than the limit of 1 MB"),
        (as_xlsx([HEADER])[:-200], "the workbook is damaged"),
        (as_xlsx([]), "the file is empty"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "Save it as xlsx or CSV"),
    ],
    ids=range(6),
)
def test_bad_workbooks_are_refused(data, message):
    with pytest.raises(InputError, match=message):
        parse_log(data, "t.xlsx", max_bytes=2**20)


def test_rows_by_header(tmp_path):
    (tmp_path / "labels").write_bytes("Разметка\n\nDialog ID;Label\n007;хуже\n".encode("utf-16"))
    assert read_rows(tmp_path / "labels", ["label"]) == [(4, {"dialog_id": "007", "label": "хуже"})]


cells = st.text('абвxyz ,;\t|"\n😀', min_size=1, max_size=12).filter(str.strip)


@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_any_text_survives_any_separator(pairs, delimiter):
    data = as_csv([["chat", "question", "answer"], *(["1", *pair] for pair in pairs)], delimiter=delimiter)
    assert exchanges(parse_log(data, "t").dialogs[0]) == pairs


def test_newest_first_also_where_a_dialog_fits_in_one_minute():
    rows = [*ROWS[:4], ["8", "01.04.2024 09:00", "Клиент", "a"], ["8", "01.04.2024 09:00", "Бот", "A"]]
    assert exchanges(parse_log(as_csv([HEADER, *rows[::-1]]), "t.csv").dialogs[0]) == [("a", "A")]
    mixed = as_csv([HEADER, *rows[4:], *rows[3::-1]])
    assert exchanges(parse_log(mixed, "t.csv").dialogs[0]) == [("a", "A")]


@pytest.mark.parametrize("operator", ["Оператор Анна", "Анна (оператор)", "Оператор №3", "Agent Smith"])
def test_a_role_with_a_name_or_punctuation(operator):
    log = table(f"Сессия;Автор сообщения;Текст\n1;Клиент:;a\n1;[Бот];A\n1;Клиент Иван;b\n1;{operator};B\n")
    assert exchanges(log.dialogs[0]) == [("a", "A"), ("b", "")]


@pytest.mark.parametrize("name", ["Customer care", "Support bot", "Анна"])
def test_a_name_that_could_be_either_side_is_not_guessed(name):
    with pytest.raises(InputError, match="line 3: unknown role"):
        table(f"chat;role;text\n1;customer;a\n1;{name};A\n")


def test_an_id_on_a_dialogs_first_row_only_and_a_total_below():
    log = table("Диалог;Роль;Текст\n1;Клиент;a\n;Бот;A\n2;Клиент;b\n;Бот;B\n;;\nИтого:;4;\n")
    assert [exchanges(dialog) for dialog in log.dialogs] == [[("a", "A")], [("b", "B")]]
    assert "Left out rows of totals: 1" in log.notes
    with pytest.raises(InputError, match="line 4: dialog_id is missing"):
        table("Диалог;Роль;Текст\n1;Клиент;a\n1;Бот;A\n;Клиент;b\n;Бот;B\n")


def test_ids_that_a_spreadsheet_rounded_are_refused():
    with pytest.raises(InputError, match=r"line 2: .* was rounded"):
        table("chat;role;text\n1,23457E+15;user;a\n1,23457E+15;bot;A\n")


def test_an_empty_answer_is_not_a_reference():
    [dialog] = table("chat;role;text\n1;user;a\n1;bot;\n1;user;b\n1;bot;B\n").dialogs
    assert [turn.scored for turn in dialog.turns] == [False, True]


def test_numbers_that_a_workbook_shows_with_leading_zeros():
    def pad(sheet):
        for cell in ("A2", "A3", "C2", "A9"):
            sheet[cell].number_format = "0000"

    rows = [["chat", "role", "text"], [7, "user", 42], [7, "bot", 42]]
    [dialog] = parse_log(as_xlsx(rows, pad), "t.xlsx").dialogs
    assert (dialog.id, exchanges(dialog)) == ("0007", [("0042", "42")])


@pytest.mark.parametrize("total", ["24.0", '"1 024,5"'])
def test_a_row_of_totals_may_hold_fractions(total):
    table = f"id,role,text,rating\n1,user,Hi,4.5\n1,assistant,Hello,4.5\nTotal,,,{total}\n"
    log = parse_log(table.encode(), "chats.csv")
    assert [message.content for dialog in log.dialogs for message in dialog.messages] == ["Hi", "Hello"]
    assert "Left out rows of totals: 1" in log.notes
