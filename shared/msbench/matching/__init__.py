"""Matching published numbers: why two differ, whether this machine gives a pack's, and the v2 project's commands."""
