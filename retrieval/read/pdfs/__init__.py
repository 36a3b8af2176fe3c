"""PDF: its text as a person reads it, and what stands beside its pages."""
