"""Conversations, long-term facts, and forgetting them."""
