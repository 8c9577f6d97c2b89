"""Whisper's decoder over a batch whose rows each stand at their own position.

transformers' cache holds one length for the whole batch, but verifying drafts moves each row on by its own amount.

A transcript has far fewer tokens than the encoder has frames. So the frames are never projected to keys and values:
a head's query goes through its key projection instead, and what it gathers goes through its value projection.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.nn.functional import pad, scaled_dot_product_attention

from msbench.models.linear import pack_for_few_rows
from msbench.models.recognisers.whisper.encoder import Encoded, feed_forward


def prepare_decoder(network: Any) -> None:
    """Once, after loading. It leaves `network` fit for `CachedDecoder` alone."""
    for layer in network.model.decoder.layers:
        pack_for_few_rows(
            [layer.self_attn, layer.encoder_attn.q_proj, layer.encoder_attn.out_proj, layer.fc1, layer.fc2]
        )
    pack_for_few_rows([network.proj_out])


class CachedDecoder:
    def __init__(self, network: Any, heard: list[Encoded]) -> None:
        """`heard` has the rows in the bundles that they were encoded in."""
        self._decoder, self._head, self._heard = network.model.decoder, network.proj_out, heard
        self._n_heads = network.config.decoder_attention_heads
        self.device = heard[0].states.device
        # Layer, keys or values, row, position, channel. It grows with the longest transcript.
        n_rows = sum(len(bundle.states) for bundle in heard)
        self._past = heard[0].states.new_zeros(len(self._decoder.layers), 2, n_rows, 0, network.config.d_model)

    def logits(self, rows: list[int], tokens: list[list[int]], starts: list[int], wanted: list[int]) -> torch.Tensor:
        """Feed each of `rows`, which ascend, its tokens from its start on. Returns the logits after its last `wanted`.

        Whatever a row held from its start on is forgotten, which is how a wrong guess is taken back.
        """
        counts = [len(own) for own in tokens]
        length = max(start + count for start, count in zip(starts, counts, strict=True))
        if length > self._past.shape[3]:
            self._past = pad(self._past, (0, 0, 0, length * 3 // 2 - self._past.shape[3]))
        # The tokens lie end to end, and on a grid of rows and steps only for attention.
        place, step = self._tensor([(place, step) for place, count in enumerate(counts) for step in range(count)]).T
        active, firsts = self._tensor(rows), self._tensor(starts)
        row, position = active[place], firsts[place] + step
        grid = firsts[:, None] + torch.arange(max(counts), device=self.device)
        visible = torch.arange(length, device=self.device) <= grid[:, None, :, None]
        bundles = self._bundles(rows, counts, place, step)

        state = self._decoder.embed_tokens(self._tensor([token for own in tokens for token in own]))
        state += self._decoder.embed_positions.weight[position]
        for layer, past in zip(self._decoder.layers, self._past, strict=True):
            attention, normed = layer.self_attn, layer.self_attn_layer_norm(state)
            past[:, row, position] = torch.stack([attention.k_proj(normed), attention.v_proj(normed)])
            queries = _on_grid(attention.q_proj(normed), place, step, grid.shape)
            keys, values = map(self._by_head, past[:, active, :length])
            mixed = scaled_dot_product_attention(self._by_head(queries), keys, values, attn_mask=visible)
            state += attention.out_proj(mixed[place, :, step].flatten(1))
            state += self._listen(layer.encoder_attn, layer.encoder_attn_layer_norm(state), bundles)
            state += feed_forward(layer, state)
        asked = step >= (self._tensor(counts) - self._tensor(wanted))[place]
        logits: torch.Tensor = self._head(self._decoder.layer_norm(state[asked]))
        return logits

    def _bundles(self, rows: list[int], counts: list[int], place: torch.Tensor, step: torch.Tensor) -> list[_Bundle]:
        bundles, first_row = [], 0
        for heard in self._heard:
            if places := [index for index, row in enumerate(rows) if 0 <= row - first_row < len(heard.states)]:
                own = slice(sum(counts[: places[0]]), sum(counts[: places[-1] + 1]))
                shape = (len(places), max(counts[index] for index in places))
                frames = heard.of([rows[index] - first_row for index in places])
                bundles.append(_Bundle(frames, own, place[own] - places[0], step[own], shape))
            first_row += len(heard.states)
        return bundles

    def _listen(self, attention: Any, state: torch.Tensor, bundles: list[_Bundle]) -> Any:
        keys, values = (own.weight.unflatten(0, (self._n_heads, -1)) for own in (attention.k_proj, attention.v_proj))
        queries = attention.q_proj(state).unflatten(1, (self._n_heads, -1)) * attention.scaling
        queries = torch.einsum("the,hec->thc", queries, keys)
        gathered = torch.cat([bundle.attend(queries) for bundle in bundles])
        return attention.out_proj(torch.einsum("thc,hec->the", gathered, values).flatten(1) + attention.v_proj.bias)

    def _by_head(self, states: torch.Tensor) -> torch.Tensor:
        return states.view(*states.shape[:2], self._n_heads, -1).transpose(1, 2)

    def _tensor(self, values: list[Any]) -> torch.Tensor:
        return torch.tensor(values, device=self.device)


@dataclass(frozen=True)
class _Bundle:
    """Rows that were encoded together, and where their tokens are in this pass."""

    heard: Encoded
    tokens: slice
    place: torch.Tensor
    step: torch.Tensor
    shape: tuple[int, int]

    def attend(self, queries: torch.Tensor) -> torch.Tensor:
        grid = _on_grid(queries[self.tokens], self.place, self.step, self.shape)
        scores = grid.flatten(1, 2) @ self.heard.states.mT
        if self.heard.bias is not None:
            scores += self.heard.bias[:, None]
        return (scores.softmax(dim=2) @ self.heard.states).view(grid.shape)[self.place, self.step]


def _on_grid(values: torch.Tensor, place: torch.Tensor, step: torch.Tensor, shape: Sequence[int]) -> torch.Tensor:
    return values.new_zeros(*shape, *values.shape[1:]).index_put_((place, step), values)
