"""The commands. `--help` loads all of them, so each imports what it needs when it runs."""
