"""Checks each sentence of a draft against the source that it cites."""
