"""Pins and boards, saved searches, citations, and what comes back after a restart."""
