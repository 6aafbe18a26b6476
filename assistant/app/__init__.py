"""Wiring, and the life of a turn."""
