"""The engine: clips to rows, rows to a summary, and the run that holds both."""
