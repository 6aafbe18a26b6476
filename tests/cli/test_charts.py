from PIL import Image


def test_a_chart_is_named_and_saved_where_asked(cli, model, tmp_path):
    (sheet := tmp_path / "rain.csv").write_text("Month,Rain\nMay,40\nJune,1250\n", "utf-8")
    model.route("chart")
    model.say({"sql": "SELECT month, rain FROM rain", "kind": "line", "title": "Rainfall"})
    result = cli("ask", "Plot the rain", "--file", sheet, "--output", tmp_path / "rain.png")
    assert "| June | 1250 |" in result.out and "rainfall.png" in result.err
    assert Image.open(tmp_path / "rain.png").format == "PNG"
