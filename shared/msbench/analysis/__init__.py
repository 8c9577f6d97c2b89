"""What follows from saved runs: comparisons, gates and breakdowns. No audio and no model is needed."""
