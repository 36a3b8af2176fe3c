"""The name that docs/python-api.md gives to the records of what a user keeps."""

from retrieval.records.kept import *  # noqa: F403
