"""Speaker encoders. Each module here is one, under its own name."""
