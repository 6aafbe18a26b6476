"""Runs Python away from the host: one driver, started by Docker, bubblewrap or Modal."""
