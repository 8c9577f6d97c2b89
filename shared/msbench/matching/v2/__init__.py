"""The commands and files of the Multilingual Speech Benchmark v2's own tools, on this engine and its v2 protocol."""
