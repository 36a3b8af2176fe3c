"""Icons, style sheet and sample documents."""
