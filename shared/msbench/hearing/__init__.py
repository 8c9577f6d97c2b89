"""Clips through the models: each is decoded once, measured once, and remembered by its content."""
