"""The library panel: folders, problem files and settings."""
