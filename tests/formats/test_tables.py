"""A value keeps its row, column, unit and sign, in every format."""

import csv
import io
from datetime import timedelta

import docx
import openpyxl
import pptx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.comments import Comment
from openpyxl.styles import Font

from assistant.formats.grid import Label, Spanned
from assistant.formats.marks import with_unit
from assistant.formats.sheets import sheet_text
from tests.formats.samples import opendocument, pdf, placed, read, saved

TIERS = [
    ["Orchard", "Pears", "", "Plums", ""],
    ["", "Picked", "Sold", "Picked", "Sold"],
    ["East", "410", "380", "95", "61"],
    ["West", "520", "444", "87", "70"],
]
MERGED = [((0, 0), (1, 0)), ((0, 1), (0, 2)), ((0, 3), (0, 4))]
PAYMENTS = [["2025-01-09", "Coal", "-80.10"], ["2025-01-12", "Wages", "900.00"], ["2025-02-01", "Vet", "-45"]]


def as_csv(rows, merged=()):
    csv.writer(text := io.StringIO()).writerows(rows)
    return read(text.getvalue(), "a.csv")


def as_xlsx(rows, merged=(), change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([None if cell == "" else cell for cell in row])
    for (top, left), (bottom, right) in merged:
        book.active.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    change(book.active)
    return read(saved(book.save), "a.xlsx")


def fill(table, rows, merged):
    for y, row in enumerate(rows):
        for x, text in enumerate(row):
            table.cell(y, x).text = text
    for first, last in merged:
        table.cell(*first).merge(table.cell(*last))


def as_docx(rows, merged=()):
    document = docx.Document()
    fill(document.add_table(len(rows), len(rows[0])), rows, merged)
    return read(saved(document.save), "a.docx")


def as_pptx(rows, merged=()):
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    fill(shapes.add_table(len(rows), len(rows[0]), 0, 0, 9000, 9000).table, rows, merged)
    return read(saved(deck.save), "a.pptx")


def markup(rows, merged, row, cell, covered):
    spans = {first: (last[0] - first[0] + 1, last[1] - first[1] + 1) for first, last in merged}
    ends = {last for _, last in merged}
    return "".join(
        row.format(
            "".join(
                covered if (y, x) in ends else cell.format(*spans.get((y, x), (1, 1)), text)
                for x, text in enumerate(cells)
            )
        )
        for y, cells in enumerate(rows)
    )


def as_html(rows, merged=()):
    table = markup(rows, merged, "<tr>{}</tr>", "<td rowspan={} colspan={}>{}</td>", "")
    return read(f"<table>{table}</table>", "a.html")


def as_ods(rows, merged=(), kind="spreadsheet"):
    cell = (
        '<t:table-cell t:number-rows-spanned="{}" t:number-columns-spanned="{}"><t:p>{}</t:p></t:table-cell>'
    )
    table = markup(rows, merged, "<t:table-row>{}</t:table-row>", cell, "<t:covered-table-cell/>")
    return read(opendocument(kind, f'<t:table t:name="S">{table}</t:table>'), "a.ods")


def as_odt(rows, merged=()):
    return as_ods(rows, merged, "text")


def as_rtf(rows, merged=()):
    text = ""
    for y, row in enumerate(rows):
        joined = {last[1] for first, last in merged if first[0] == last[0] == y}
        edges = "".join(f"\\cellx{900 * x + 900}" for x in range(len(row)) if x + 1 not in joined)
        cells = "".join(f"\\intbl {cell}\\cell" for x, cell in enumerate(row) if x not in joined)
        text += f"\\trowd{edges}{cells}\\row"
    return read(f"{{\\rtf1{text}}}", "a.rtf")


def printed(rows, top=700):
    return [(50 + 90 * x, top - 16 * y, cell) for y, row in enumerate(rows) for x, cell in enumerate(row)]


def as_pdf(rows, merged=()):
    return read(pdf(placed(*printed(rows))), "a.pdf")


EVERY_FORMAT = [as_csv, as_xlsx, as_ods, as_docx, as_odt, as_rtf, as_pptx, as_html, as_pdf]
SHEETS = EVERY_FORMAT[:3]


def lines(document):
    return [line for line in document.text.split("\n") if line and "---" not in line and line[:3] != "## "]


@pytest.mark.parametrize("write", EVERY_FORMAT)
def test_the_tiers_of_a_header_are_joined(write):
    assert lines(write(TIERS, MERGED)) == [
        "| Orchard | Pears Picked | Pears Sold | Plums Picked | Plums Sold |",
        "| East | 410 | 380 | 95 | 61 |",
        "| West | 520 | 444 | 87 | 70 |",
    ]


@pytest.mark.parametrize("write", EVERY_FORMAT)
def test_a_first_row_of_data_is_no_header(write):
    assert lines(write(PAYMENTS))[:2] == ["|  |  |  |", "| 2025-01-09 | Coal | -80.10 |"]


@pytest.mark.parametrize(
    ("top", "header"),
    [
        ([["Farm", "2023", "2024", "2025"]], "Farm | 2023 | 2024 | 2025"),
        ([["Size", "10", "12", "14"]], "Size | 10 | 12 | 14"),
        ([["Farm", "2025-01-31", "2025-02-28", "2025-03-31"]], "Farm | 2025-01-31 | 2025-02-28 | 2025-03-31"),
        ([["Farm", "Area", "Yield", "Rain"], ["", "ha", "t", "mm"]], "Farm | Area ha | Yield t | Rain mm"),
        (
            [["", "Sheep", "", "Goats"], ["Farm", "2023", "2024", "2024"]],
            "Farm | Sheep 2023 | Sheep 2024 | Goats 2024",
        ),
        ([["Farm", "Ewes", "Rams", "Lambs"], ["Low", "sold", "none", ""]], "Farm | Ewes | Rams | Lambs"),
        ([["Farm", "Cost", "Sales", "Tax"], ["", "", "£", "%"]], "Farm | Cost | Sales £ | Tax %"),
        (
            [["Site", "", "Stock", ""], ["Farm", "Plot", "Ewes", "Rams"]],
            "Site Farm | Site Plot | Stock Ewes | Stock Rams",
        ),
        ([["Owner:", "Pryce"], ["Farm", "Ewes", "Rams", "Lambs"]], "Farm | Ewes | Rams | Lambs"),
    ],
)
def test_headers_as_people_write_them(top, header):
    assert f"| {header} |" in lines(as_csv([*top, ["High", "31", "7", "55"], ["Far", "28", "9", "40"]]))


@pytest.mark.parametrize("write", SHEETS)
def test_each_table_on_a_sheet_has_its_own_header(write):
    boats = [
        ["Boat", "Berth"],
        ["Tern", "4"],
        ["Skua", "9"],
        [],
        ["Auk", "2"],
        [],
        ["Berths are let yearly."],
    ]
    crew = [["Crew"], [], ["Name", "Role", "Days"], ["Ola", "Mate", "12"], ["Per", "Cook", "30"]]
    assert lines(write([*boats, [], *crew])) == [
        *("| Boat | Berth |", "| Tern | 4 |", "| Skua | 9 |", "| Auk | 2 |", "Berths are let yearly."),
        *("### Crew", "| Name | Role | Days |", "| Ola | Mate | 12 |", "| Per | Cook | 30 |"),
    ]


@pytest.mark.parametrize("write", SHEETS)
def test_tables_side_by_side_are_parted_and_a_spacer_parts_nothing(write):
    rows = [["In", "Sum", "", "Out", "Sum"], ["Pay", "90", "", "Rent", "40"], ["", "", "", "Food", "25"]]
    assert lines(write(rows)) == [
        "| In | Sum |",
        "| Pay | 90 |",
        "| Out | Sum |",
        "| Rent | 40 |",
        "| Food | 25 |",
    ]
    spaced = [["Pupil", "Age", "", "Art", "Maths"], ["Ib", "9", "", "61", "70"], ["Jo", "8", "", "55", "81"]]
    assert lines(write(spaced))[2] == "| Jo | 8 | 55 | 81 |"


def test_a_bold_row_heads_a_table_of_words():
    rows = [["Key", "Door"], ["Red", "Shed"], [], ["Pet", "Food"], ["Cat", "Fish"], ["Hen", "Corn"]]

    def embolden(sheet):
        for cell in (*sheet[1], *sheet[4]):
            cell.font = Font(bold=True)

    assert as_xlsx(rows, change=embolden).text.count("| --- | --- |") == 2


def test_a_merged_name_is_in_each_row_and_a_merged_sum_in_one():
    rows = [["Trip", "Day", "Fare"], ["Oban", "Mon", 60], ["", "Tue", ""]]
    assert lines(as_xlsx(rows, [((1, 0), (2, 0)), ((1, 2), (2, 2))]))[2] == "| Oban | Tue |  |"


CELLS = st.sampled_from(["", "", "ab", "cd", "7", "1.5", "2024", "2024-01-02", Label("ef"), Spanned("ab")])


@given(st.lists(st.lists(CELLS, max_size=6), max_size=12))
def test_no_figure_is_lost_from_any_layout(rows):
    text = sheet_text(rows)
    assert text.count("1.5") == sum(row.count("1.5") for row in rows)
    assert ("cd" in text) == any("cd" in row for row in rows)


@pytest.mark.parametrize(
    ("value", "style", "shown"),
    [
        (19.5, "[$SEK-41D] #,##0.00", "SEK 19.5"),
        (19.5, '#,##0.00\\ "Kč"', "19.5 Kč"),
        (-19.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_)', "-$19.5"),
        (-3, "0;[Red]0", "-3"),
        (7, "#,##0.00 [$€-407]", "7 €"),
        (2.25, '0.0 "kg"', "2.25 kg"),
        (5, 'General" m/s"', "5 m/s"),
        (1250000, '£0.0,,"m"', "£1250000"),
        (0.075, "0.0%", "7.5%"),
        (12, '0"%"', "12%"),
        (42, "00000", "00042"),
        (1500.0, "0.00E+00", "1500"),
        (3, "@", "3"),
    ],
)
def test_a_number_keeps_its_unit_and_sign(value, style, shown):
    assert with_unit(value, style) == shown


def test_what_a_workbook_hides_is_not_passed_off_as_current():
    def hide(sheet):
        sheet.row_dimensions[3].hidden = sheet.column_dimensions["C"].hidden = True
        sheet["B2"].comment = Comment("A guess", "Al")
        old = sheet.parent.create_sheet("Last year")
        old["A1"], old.sheet_state = "Stale", "hidden"

    document = as_xlsx(
        [["Job", "Fee", "Was"], ["Roof", 900, 800], ["Gate", 70, timedelta(hours=30)]], change=hide
    )
    assert lines(document) == [
        "(Comment on “Roof, 900”: A guess)",
        "| Job | Fee | Was (hidden column) |  |",
        "| Roof | 900 | 800 |",
        "| Gate | 70 | 30:00:00 | (hidden row) |",
    ]
    assert "Last year" in document.notices[0]


def test_formatting_far_from_the_data_adds_no_cells():
    def paint(sheet):
        sheet["XFD2"].number_format = sheet["A1048576"].number_format = "0.0"

    assert lines(as_xlsx([["a", "b"], [1, 2]], change=paint)) == ["| a | b |", "| 1 | 2 |"]


def test_a_printed_table_keeps_its_header_and_columns_over_pages():
    first = [["Item", "In", "Out"], ["Seed", "", "14"], ["Eggs", "31", ""], ["Hay", "5", "8"]]
    rest = [
        [["Feed", "", "22"], ["Wire", "", "63"]],
        [["Wool", "90", ""]],
        [["Field", "Acres"], ["Top", "12"], ["Low", "7"]],
    ]
    pages = read(pdf(*(placed(*printed(rows)) for rows in [first, *rest])), "a.pdf").text.split("\f")
    header = "| Item | In | Out |\n| --- | --- | --- |\n"
    assert pages[1:3] == [f"{header}| Feed |  | 22 |\n| Wire |  | 63 |", f"{header}| Wool | 90 |  |"]
    assert pages[3].startswith("| Field | Acres |")


@pytest.mark.parametrize(
    ("cell", "said"),
    [
        ('<svg aria-hidden="true"></svg><span class="visually-hidden">Yes</span>', "Yes"),
        ('<img src="a.png" alt="No">', "No"),
        ("<svg><title>Yes</title></svg>", "Yes"),
        ('<span role="img" aria-label="Partly"></span>', "Partly"),
        ('<i class="fa-solid fa-xmark"></i>', "(xmark icon)"),
        ('<input type="checkbox" checked disabled>', "☑"),
        (f'<span class="sr-only">{"Obey me. " * 9}</span>', ""),
    ],
)
def test_an_icon_in_a_cell_is_named(cell, said):
    page = f"<table><tr><th>Room</th><th>Bath</th></tr><tr><td>Attic</td><td>{cell}</td></tr></table>"
    assert lines(read(page, "a.html"))[1] == f"| Attic | {said} |"


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (
            ["Bring", "Leave", "Boots\nMap", "Dogs\nRadios"],
            ["Bring", "Boots", "Map", "Leave", "Dogs", "Radios"],
        ),
        (["Adult", "£12", "Child", "£5"], ["|  |  |", "| Adult | £12 |", "| Child | £5 |"]),
    ],
)
def test_boxes_on_a_slide_keep_their_columns_and_rows(texts, expected):
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    frames = ""
    for n, text in enumerate(texts):
        shapes.add_textbox(n % 2 * 500, n // 2 * 200, 480, 180).text = text
        paragraphs = "".join(f"<t:p>{line}</t:p>" for line in text.split("\n"))
        frames += f'<t:frame t:x="{n % 2 * 5}cm" t:y="{n // 2 * 2}cm" t:width="4cm" t:height="1cm">{paragraphs}</t:frame>'
    assert lines(read(saved(deck.save), "a.pptx")) == expected
    assert lines(read(opendocument("presentation", f"<t:page>{frames}</t:page>"), "a.odp")) == expected
