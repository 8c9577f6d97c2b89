"""The Gradio Space: try a clip, browse the benchmark, score a system and compare runs."""
