"""The page's tabs, each with its layout and its events."""
