"""Asks a kept question again, and tells only what has changed."""
