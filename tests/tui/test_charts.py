async def test_a_chart_is_drawn_in_the_chat(launch, model, tmp_path):
    (sheet := tmp_path / "rain.csv").write_text("Month,Rain\nMay,40\nJune,1250\n", "utf-8")
    model.route("chart")
    model.say({"sql": "SELECT month, rain FROM rain ORDER BY rowid", "kind": "bar", "title": "[b]Rainfall"})
    async with launch(size=(100, 60)) as user:
        await user.send(f"/file {sheet}")
        await user.ask("Plot the rain")
        await user.sees("[b]Rainfall", "1,250┤", "█", "Saved as")
