from tests.tables.invoices import AMOUNT, reader, write

OPENED = "The Harbour Bridge opened in 1932."


async def test_a_space_is_made_shown_and_left(launch, model, tmp_path, encoders):
    folder, model.respond = write(tmp_path / "invoices"), reader(AMOUNT)
    async with launch(size=(100, 40)) as user:
        await user.send(f"/in {folder}")
        await user.sees("in invoices")
        await user.send("/space bills")
        await user.choose("yes")
        await user.sees("space: bills")
        await user.ask("/each What do the invoices come to?")
        await user.sees("£2,230.50", "This covers 3 of 3 documents")
        await user.send("/space none")
        await user.sees_no("space: bills")
        assert [item.space for item in user.chat.services.conversations.items()] == ["bills"]


async def test_a_watch_s_change_waits_until_it_is_read(launch, model, site, encoders):
    model.say(OPENED, later := OPENED.replace("1932", "1934"))
    async with launch() as user:
        await user.send("/watch When did the Harbour Bridge open?")
        await user.sees("Watching this")
        site.article("/bridge", "Harbour Bridge", later)
        await user.send("/recheck")
        await user.sees(f"Changed: {later}")
        await user.send("/watch")
        await user.sees("Look again now")
        await user.press("end", "up", "enter")
        await user.until(lambda: user.chat.services.watches.items()[0].unread)
    async with launch() as user:
        await user.sees("1 change: When did the Harbour Bridge open?")
        await user.send("/watch")
        await user.sees("1 unread")
        await user.press("home", "enter")
        await user.sees(f"Was: {OPENED}")
        assert user.chat.services.watches.items()[0].unread == 0
