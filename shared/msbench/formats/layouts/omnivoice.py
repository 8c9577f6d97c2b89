"""OmniVoice's JSON lines: our own layout under other names."""

from msbench.formats import jsonl
from msbench.formats.layouts import Layout

_OUR_NAMES = {"id": "utt", "ref_audio": "prompt_audio", "ref_text": "prompt_text", "language_id": "lang"}

LAYOUT = Layout(
    "OmniVoice's JSON lines with `id` and `text`",
    lambda lines, path: jsonl.first_keys(lines) & {"id", "text", "target_text"} == {"id", "text"},
    lambda lines, path: (record.renamed(_OUR_NAMES) for record in jsonl.read(lines, path)),
    from_a_folder_above=True,
)
