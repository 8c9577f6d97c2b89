"""From a plan to a pack on disk: its audio, rows, anchors, card and reports."""
