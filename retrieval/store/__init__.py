"""The catalog in SQLite and its mirror in Chroma."""
