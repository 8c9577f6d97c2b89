"""Predictors of naturalness. Each module here is one, under its own name."""
