"""Whisper's decoder over a batch whose rows each stand at their own position.

transformers' cache holds one length for the whole batch, but verifying drafts moves each row on by its own amount.
"""

from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention


class CachedDecoder:
    def __init__(self, network: Any, heard: torch.Tensor, max_length: int) -> None:
        self._decoder = network.model.decoder
        self._head = network.proj_out
        self._n_heads = network.config.decoder_attention_heads
        self._max_length = max_length
        self.device = heard.device
        self._cross = [
            [self._by_head(layer.encoder_attn.k_proj(heard)), self._by_head(layer.encoder_attn.v_proj(heard))]
            for layer in self._decoder.layers
        ]
        # One slot more than a row can fill: padding is written there.
        shape = (len(heard), max_length + 1, heard.shape[-1])
        self._own = [[heard.new_zeros(shape), heard.new_zeros(shape)] for _ in self._decoder.layers]

    def logits(self, tokens: list[list[int]], starts: list[int]) -> torch.Tensor:
        """Feed each of the first rows its tokens, from its start on. Returns the logits of them all, row after row.

        Whatever a row held from its start on is forgotten, which is how a wrong guess is taken back.
        """
        n, width = len(tokens), max(map(len, tokens))
        ids = torch.tensor([row + [0] * (width - len(row)) for row in tokens], device=self.device)
        steps = torch.arange(width, device=self.device)
        real = steps < torch.tensor([len(row) for row in tokens], device=self.device)[:, None]
        positions = torch.where(real, torch.tensor(starts, device=self.device)[:, None] + steps, 0)
        slots = (torch.arange(n, device=self.device)[:, None], torch.where(real, positions, self._max_length))
        length = max(start + len(row) for start, row in zip(starts, tokens, strict=True))
        visible = torch.arange(length, device=self.device) <= positions[:, None, :, None]

        state = self._decoder.embed_tokens(ids) + self._decoder.embed_positions.weight[positions]
        for layer, own, cross in zip(self._decoder.layers, self._own, self._cross, strict=True):
            normed = layer.self_attn_layer_norm(state)
            own[0][slots], own[1][slots] = layer.self_attn.k_proj(normed), layer.self_attn.v_proj(normed)
            past = [self._by_head(stored[:n, :length]) for stored in own]
            state = state + self._attend(layer.self_attn, normed, past, visible)
            normed = layer.encoder_attn_layer_norm(state)
            state = state + self._attend(layer.encoder_attn, normed, [stored[:n] for stored in cross], None)
            state = state + layer.fc2(layer.activation_fn(layer.fc1(layer.final_layer_norm(state))))
        logits: torch.Tensor = self._head(self._decoder.layer_norm(state[real]))
        return logits

    def move_row(self, source: int, target: int) -> None:
        """Fill a finished row's place, so that the rows still at work stay together at the front."""
        for pair in (*self._own, *self._cross):
            for stored in pair:
                stored[target] = stored[source]

    def _attend(self, module: Any, state: torch.Tensor, past: list[torch.Tensor], visible: torch.Tensor | None) -> Any:
        queries = self._by_head(module.q_proj(state))
        mixed = scaled_dot_product_attention(queries, past[0], past[1], attn_mask=visible)
        return module.out_proj(mixed.transpose(1, 2).flatten(2))

    def _by_head(self, states: torch.Tensor) -> torch.Tensor:
        return states.view(*states.shape[:2], self._n_heads, -1).transpose(1, 2)
