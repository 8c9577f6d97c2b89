"""A paragraph for a paper's methods section, from what the runs record."""

from collections.abc import Iterator

from msbench import __version__
from msbench.report.boards import Board

_PREPARATION = {"trim": "trimmed to the speech that Silero VAD finds", "peak": "peak-normalised to -1 dBFS"}
_RATES = {
    "wer_corpus": "WER is the corpus rate: all word errors over all reference words",
    "cer_corpus": "CER is the corpus rate: all character errors over all reference characters",
    "wer_macro": "The main WER is the mean of the items' rates",
    "cer_macro": "The main CER is the mean of the items' rates",
}
_SPLITS = {"hard": "model-written hard texts", "long": "long passages"}


def methods(board: Board) -> str:
    return " ".join(_sentences(board))


def _sentences(board: Board) -> Iterator[str]:
    signature, summary = board.signature, board.summary
    prompts = f", with prompts in {signature.prompt_lang}" if signature.prompt_lang else ""
    where = [f"{signature.split} split"] * bool(signature.split) + [f"{signature.track} track"] * bool(signature.track)
    where += [_SPLITS[signature.split]] if signature.split in _SPLITS else []
    most = "up to " * (len({own["n"] for own in board.summaries}) > 1)
    yield (
        f"We evaluated with msbench under its {signature.protocol} protocol, on {most}{summary['n']:,} "
        f"{summary['lang']} items from {summary['n_speakers']:,} speaker{'s' * (summary['n_speakers'] > 1)}{prompts} "
        f"({', '.join([f'benchmark {signature.benchmark}', *where])})."
    )
    steps = [text for step, text in _PREPARATION.items() if step in (signature.audio or "").split("+")]
    yield f"Outputs were {_listed(['resampled to 16 kHz mono', *steps])}."
    if signature.asr:
        decoding = signature.decoding or ""
        spelt = ", which was made to spell numbers out" * ("spelt" in decoding)
        yield f"They were transcribed with {signature.asr}{f' ({decoding})' * bool(decoding)}{spelt}."
        if rate := _RATES.get(summary["headline"]):
            yield f"{rate}, after the same normalisation of text and transcript."
    if signature.encoder:
        yield f"SIM is the cosine between the {signature.encoder} embeddings of output and prompt."
    if any(measure.key == "sim_gt" for measure in board.measures):
        yield "Voice match is the cosine between the output and the speaker's own recording of the text."
    if summary.get("sim_norm") is not None:
        yield (
            f"Normalised SIM is 0 at the mean of different speakers' prompts ({summary['sim_floor']:.3f}) and 1 at "
            f"that of a second recording by the same speaker ({summary['sim_anchor']:.3f})."
        )
    if signature.mos:
        yield f"MOS was predicted with {signature.mos}, not rated by listeners."
    if any(name is None for name, _ in board.scores):
        yield "Human recordings were scored with the same models."
    skipped = signature.missing == "skipped"
    yield (
        "Missing outputs were left out, and other failures count as fully wrong."
        if skipped
        else ("Missing or broken outputs count as fully wrong.")
    )
    if method := summary.get("interval_method"):
        yield f"Intervals are at 95% ({method})."
    if any(len(system.runs) > 1 for system in board.systems):
        yield "Scores over several seeds are their means, and the variance between seeds is in the intervals."
    if board.comparison:
        used = _listed(list(dict.fromkeys(own.method for own in board.comparison.differences if own.method)))
        holm = ", with Holm's correction over all pairs for each measure" * (len(board.systems) > 2)
        yield f"Systems were compared by two-sided paired tests at the 5% level on their shared items ({used}){holm}."
    yield f"The tables were made with msbench {__version__}."


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
