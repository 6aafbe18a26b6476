"""The terminal chat. It renders the core's events and calls its services."""
