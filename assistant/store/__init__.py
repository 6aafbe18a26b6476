"""The SQLite database in the home folder: its schema, its transactions and its erasure."""
