"""A transcript against its text, word by word, as HTML that carries its own style."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from markupsafe import Markup

from msbench.error_rates import alignment
from msbench.languages import get_language
from msbench.normalize import tokens

_MARK = "color:inherit;border-radius:3px;padding:0 2px"
_NOT_SAID = Markup(f'<del title="not heard" style="background:#e5484d38;{_MARK}">{{}}</del>')
_HEARD = Markup(f'<ins title="heard" style="background:#3b82f638;{_MARK}">{{}}</ins>')


def diff_html(reference: str, transcript: str, lang: str) -> Markup:
    """Both texts are normalised, as a row's `ref_norm` and `hyp_norm` are. Words that were not heard are struck out."""
    language = get_language(lang)
    space = " " * language.spaced

    def parts(written: Sequence[str], heard: Sequence[str]) -> Iterator[str]:
        for right, group in groupby(alignment(written, heard), lambda stretch: stretch.written == stretch.heard):
            gone, new = (space.join(word for words in side for word in words) for side in zip(*group, strict=True))
            if right:
                yield gone
            else:
                yield from (mark.format(words) for mark, words in ((_NOT_SAID, gone), (_HEARD, new)) if words)

    words = Markup(space).join(parts(tokens(reference, language), tokens(transcript, language)))
    return Markup('<span class="diff" lang="{}" dir="auto">{}</span>').format(language.code, words)
