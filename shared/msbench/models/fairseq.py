"""wav2vec 2.0 and WavLM weights saved under fairseq's names, run by transformers' classes."""

import re
from collections.abc import Mapping
from typing import Any

import torch

from msbench.models.linear import route_through_onednn

type Weights = Mapping[str, torch.Tensor]

_RENAMES = (
    (r"(conv_layers\.\d+)\.0\.", r"\1.conv."),
    (r"(conv_layers\.\d+)\.2(\.1)?\.", r"\1.layer_norm."),
    (r"^layer_norm\.", "feature_projection.layer_norm."),
    (r"^post_extract_proj\.", "feature_projection.projection."),
    (r"^mask_emb$", "masked_spec_embed"),
    (r"pos_conv\.0\.", "pos_conv_embed.conv."),
    (r"weight_g$", "parametrizations.weight.original0"),
    (r"weight_v$", "parametrizations.weight.original1"),
    (r"self_attn_layer_norm", "layer_norm"),
    (r"self_attn", "attention"),
    (r"fc1", "feed_forward.intermediate_dense"),
    (r"fc2", "feed_forward.output_dense"),
    (r"grep_linear", "gru_rel_pos_linear"),
    (r"grep_a", "gru_rel_pos_const"),
    (r"relative_attention_bias", "rel_attn_embed"),
)


def under(prefix: str, weights: Weights) -> dict[str, torch.Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in weights.items() if name.startswith(prefix)}


def build_backbone(model_class: Any, weights: Weights, **settings: Any) -> Any:
    """The sizes come from the weights, and every weight must find its place."""
    inner, hidden = weights["encoder.layers.0.fc1.weight"].shape
    config = model_class.config_class(
        hidden_size=hidden,
        intermediate_size=inner,
        num_hidden_layers=sum(name.endswith("fc1.weight") for name in weights),
        conv_dim=[len(weights["layer_norm.weight"])] * 7,
        **settings,
    )
    with torch.device("meta"):  # no time is spent on random weights that would be replaced
        network = model_class(config)
    network.load_state_dict({_renamed(name): tensor for name, tensor in weights.items()}, assign=True)
    route_through_onednn(network)
    return network.eval()


def _renamed(name: str) -> str:
    for pattern, replacement in _RENAMES:
        name = re.sub(pattern, replacement, name)
    return name
