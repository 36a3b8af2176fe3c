"""Word processors' documents, and what all office formats share."""
