"""What was heard into rows, rows into a summary, and the run that holds both."""
