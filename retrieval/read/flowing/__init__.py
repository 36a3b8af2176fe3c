"""Text that has no pages of its own: blocks, how they become pages, and how a page is set."""
