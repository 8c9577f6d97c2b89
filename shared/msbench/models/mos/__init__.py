"""Predictors of naturalness."""
