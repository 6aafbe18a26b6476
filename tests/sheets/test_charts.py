import io
from pathlib import Path

import docx
import pytest
from PIL import Image

from assistant.export.saving import as_file
from assistant.sheets.drawing import Chart

SALES = (
    "Day,Shop,Revenue\n2025-02-03,York,30\n2025-01-09,York,10\n2025-01-20,Hull $a$,5.5\n2025-02-11,York,-4\n"
)
MONTHLY = "SELECT strftime(day, '%Y-%m') AS month, SUM(revenue) AS revenue FROM sales GROUP BY 1"


@pytest.fixture
def plot(world, tmp_path):
    (file := tmp_path / "sales.csv").write_text(SALES, "utf-8")

    async def ask(*queries, kind="bar", message="Plot revenue by month"):
        world.model.route("chart")
        world.model.say(*({"sql": sql, "kind": kind, "title": "../Revenue"} for sql in queries))
        answer = await world.ask(message, files=[file])
        return answer, Chart.read(Path(answer.files[0]))

    return ask


async def test_a_chart_is_drawn_from_the_rows_and_can_be_changed(world, plot, home):
    first, chart = await plot(MONTHLY)
    assert (chart.kind, chart.x, chart.series) == ("bar", ["2025-01", "2025-02"], {"revenue": [15.5, 26]})
    assert Path(first.files[0]) == home / "outputs" / first.conversation / "revenue.png"
    second, chart = await plot(MONTHLY, kind="line", message="Make it a line")
    assert f"-- bar chart: ../Revenue\n{MONTHLY}" in world.model.last_prompt
    assert chart.kind == "line" and Chart.read(Path(first.files[0])).kind == "bar"
    assert Image.open(io.BytesIO(as_file(second, ".png"))).width > 1000
    assert b'src="data:image/png' in as_file(second, ".html")
    assert len(docx.Document(io.BytesIO(as_file(second, ".docx"))).inline_shapes) == 1


async def test_a_text_column_splits_the_series_and_rows_without_figures_are_asked_again(plot):
    split = "SELECT month(day) AS month, shop, SUM(revenue) FROM sales GROUP BY ALL ORDER BY 1, 2"
    _, chart = await plot("SELECT shop FROM sales", split, kind="pie")
    assert (chart.kind, chart.series) == ("bar", {"Hull $a$": [5.5, None], "York": [10, 26]})


@pytest.mark.parametrize("kind", ["bar", "line", "pie", "scatter"])
@pytest.mark.parametrize("values", [[3.0, None, -2.0], [0.0, 0.0, 0.0], [None, 7.0, None]])
def test_any_kind_is_drawn_as_text(kind, values):
    text = Chart(kind, "Takings", "", "", ["Jan", "Feb", "Mar"], {"a": values}).drawable().as_text(60)
    assert "Takings" in text and "Feb" in text and max(map(len, text.splitlines())) <= 60
