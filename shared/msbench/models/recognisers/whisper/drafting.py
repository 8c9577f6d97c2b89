"""Greedy decoding that checks a guess at the transcript many tokens at a time.

Every token that is kept is the model's own first choice after the tokens before it, so the result is plain greedy
decoding's whatever the draft says. A good draft only lets one pass settle many tokens.
"""

from dataclasses import dataclass, field
from itertools import accumulate

import torch

from msbench.models.recognisers.whisper.decoder import CachedDecoder

_GUESSES_AFTER_A_MISS = 6  # a draft that has missed once is likely to again, and wrong guesses cost time


@dataclass(frozen=True)
class Rules:
    prefix: list[int]
    end: int
    never: list[int]
    never_first: list[int]
    max_new_tokens: int
    repetition_penalty: float | None = None


@dataclass
class _Row:
    draft: list[int]
    reach: int  # how many tokens to guess in the next pass
    cursor: int = 0  # where in the draft the next token should be
    tokens: list[int] = field(default_factory=list)
    done: bool = False

    def guess(self, rules: Rules) -> list[int]:
        room = rules.max_new_tokens - len(self.tokens) - 1
        return self.draft[self.cursor : self.cursor + min(self.reach, room)]

    def settle(self, guess: list[int], choices: list[int], rules: Rules) -> None:
        """`choices[i]` is the model's token after `guess[:i]`. Those after the first miss followed a wrong guess."""
        hits = next((index for index, token in enumerate(guess) if token != choices[index]), len(guess))
        last = choices[hits]
        self.tokens += guess[:hits] + ([] if last == rules.end else [last])
        self.done = last == rules.end or len(self.tokens) == rules.max_new_tokens
        expected = self.cursor + hits
        places = [index for index, token in enumerate(self.draft) if token == last]
        if places:
            self.cursor = min(places, key=lambda index: abs(index - expected)) + 1
        else:
            self.cursor = expected + 1  # most often another word took this one's place
        self.reach = _GUESSES_AFTER_A_MISS + 2 * hits if hits or places else 2


def decode_greedily(decoder: CachedDecoder, drafts: list[list[int]], rules: Rules) -> list[list[int]]:
    """The greedy tokens of each row of `decoder`, without the prefix and the end token."""
    rows = [_Row(draft, reach=len(draft)) for draft in drafts]
    places = list(range(len(rows)))
    never = torch.tensor(rules.never, dtype=torch.long, device=decoder.device)
    while places:
        active = [rows[place] for place in places]
        known = [row.tokens[-1:] or rules.prefix for row in active]  # settled, but not yet seen by the decoder
        guesses = [row.guess(rules) for row in active]
        fed = [settled + guess for settled, guess in zip(known, guesses, strict=True)]
        starts = [
            len(rules.prefix) + len(row.tokens) - len(settled) for row, settled in zip(active, known, strict=True)
        ]
        wanted = [len(guess) + 1 for guess in guesses]
        logits = decoder.logits(places, fed, starts, wanted).index_fill_(1, never, -torch.inf)
        *firsts, _ = accumulate(wanted, initial=0)
        for row, first in zip(active, firsts, strict=True):
            if not row.tokens:
                logits[first, rules.never_first] = -torch.inf
        if rules.repetition_penalty:
            for row, guess, first in zip(active, guesses, firsts, strict=True):
                for ahead in range(len(guess) + 1):
                    _penalise(
                        logits[first + ahead], rules.prefix + row.tokens + guess[:ahead], rules.repetition_penalty
                    )
        choices = logits.argmax(dim=1).tolist()
        for row, guess, first in zip(active, guesses, firsts, strict=True):
            row.settle(guess, choices[first:], rules)
        places = [place for place in places if not rows[place].done]
    return [row.tokens for row in rows]


def _penalise(logits: torch.Tensor, before: list[int], penalty: float) -> None:
    """As in Keskar et al. (2019) and transformers: a token that has come before is less likely to come again."""
    logits[before] = torch.where(logits[before] < 0, logits[before] * penalty, logits[before] / penalty)
