from tests.reports.test_report import outline


def test_a_report_goes_ahead_without_a_terminal_and_is_saved(cli, model, tmp_path, encoders):
    sections = {"Opening": "Harbour Bridge opened", "Use": "Harbour Bridge trains"}
    model.say(outline(sections), "The Harbour Bridge opened in 1932.", "It carries trains and cars.")
    done = cli("ask", "the Harbour Bridge", "--report", "--output", tmp_path / "r.md", "--json")
    assert "Opening: Harbour Bridge opened" in done.err
    assert "## Use\n\nIt carries trains and cars [1]." in done.json["answer"]
    assert (
        (tmp_path / "r.md")
        .read_text("utf-8")
        .startswith(done.json["answer"] + "\n\n## Sources\n\n1. Harbour")
    )


def test_a_file_is_not_replaced_unasked_and_no_work_is_spent_on_it(cli, model, tmp_path):
    (tmp_path / "r.md").write_text("mine")
    done = cli("ask", "the Harbour Bridge", "--output", tmp_path / "r.md")
    assert (done.status, model.requests, (tmp_path / "r.md").read_text()) == (2, [], "mine")
