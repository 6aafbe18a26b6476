"""Bytes to Markdown. `kinds` lists the formats, each with the module that reads it."""
