"""The chat model and its server."""
