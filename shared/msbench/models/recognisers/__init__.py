"""Speech recognisers. Each module here is one, under its own name with hyphens."""
