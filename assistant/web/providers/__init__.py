"""Search engines. Each module has `async find(settings, fetcher, query) -> list[Hit]`."""
