"""A widget for trying `corpus_wer` on transcripts."""

from typing import Any

from gradio import Textbox

from msbench_metrics.corpus_wer.corpus_wer import CorpusWer
from msbench_metrics.widgets import serve_widget


def score(references: str, transcripts: str, lang: str) -> dict[str, Any]:
    return CorpusWer(lang=lang).compute(predictions=transcripts.splitlines(), references=references.splitlines())


def inputs() -> list[Textbox]:
    return [
        Textbox("It costs five dollars.\nThe cat sat down.", lines=4, label="Texts, one on each line"),
        Textbox("it costs $5\nthe cat sat", lines=4, label="Transcripts"),
        Textbox("en-US", label="Language"),
    ]


if __name__ == "__main__":
    serve_widget("corpus_wer", CorpusWer.__doc__, score, inputs)
