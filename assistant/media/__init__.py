"""Recordings, and the pictures and recordings behind an address."""
