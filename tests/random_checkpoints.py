"""Small random weights in the file layouts of the two default models, whose real weights the tests do not fetch."""

import zlib

import numpy as np
import torch


def _fill(shapes):
    weights = {}
    for name, shape in shapes.items():
        values = np.random.RandomState(zlib.crc32(name.encode())).standard_normal(shape)
        scales = name.endswith(("weight", "running_var")) and len(shape) == 1 and name != "feature_weight"
        values = 1 + values / 10 if scales else values / np.sqrt(np.prod(shape[1:]) if len(shape) > 1 else 100)
        weights[name] = torch.tensor(values, dtype=torch.float32)
    return weights


def _layer(name, *shape):
    return {f"{name}.weight": shape, f"{name}.bias": shape[:1]}


def _batch_norm(name, size):
    return _layer(name, size) | {f"{name}.running_mean": (size,), f"{name}.running_var": (size,)}


def _backbone(hidden, inner, channels, layers):
    shapes = {"mask_emb": (hidden,), **_layer("layer_norm", channels), **_layer("post_extract_proj", hidden, channels)}
    for index, kernel in enumerate([10, 3, 3, 3, 3, 2, 2]):
        shapes[f"feature_extractor.conv_layers.{index}.0.weight"] = (channels, channels if index else 1, kernel)
    for part, shape in [("bias", (hidden,)), ("weight_g", (1, 1, 128)), ("weight_v", (hidden, hidden // 16, 128))]:
        shapes[f"encoder.pos_conv.0.{part}"] = shape
    for layer in (f"encoder.layers.{index}" for index in range(layers)):
        for projection in ("q", "k", "v", "out"):
            shapes |= _layer(f"{layer}.self_attn.{projection}_proj", hidden, hidden)
        shapes |= _layer(f"{layer}.fc1", inner, hidden) | _layer(f"{layer}.fc2", hidden, inner)
        shapes |= _layer(f"{layer}.self_attn_layer_norm", hidden) | _layer(f"{layer}.final_layer_norm", hidden)
    return shapes | _layer("encoder.layer_norm", hidden)


def wavlm_ft(hidden=32, inner=48, channels=16, layers=2, heads=2):
    backbone = _backbone(hidden, inner, channels, layers)
    for index in range(7):
        backbone |= _layer(f"feature_extractor.conv_layers.{index}.2.1", channels)
    for attention in (f"encoder.layers.{index}.self_attn" for index in range(layers)):
        backbone |= _layer(f"{attention}.grep_linear", 8, hidden // heads) | {f"{attention}.grep_a": (1, heads, 1, 1)}
    backbone["encoder.layers.0.self_attn.relative_attention_bias.weight"] = (320, heads)
    shapes = {f"feature_extract.model.{name}": shape for name, shape in backbone.items()}
    shapes |= {"feature_weight": (layers + 1,), "loss_calculator.projection.weight": (9, 256)}
    shapes |= _layer("layer1.conv", 512, hidden, 5) | _batch_norm("layer1.bn", 512)
    for block in ("layer2", "layer3", "layer4"):
        for unit in (f"{block}.Conv1dReluBn1", f"{block}.Conv1dReluBn2"):
            shapes |= _layer(f"{unit}.conv", 512, 512, 1) | _batch_norm(f"{unit}.bn", 512)
        for index in range(7):
            shapes |= _layer(f"{block}.Res2Conv1dReluBn.convs.{index}", 64, 64, 3)
            shapes |= _batch_norm(f"{block}.Res2Conv1dReluBn.bns.{index}", 64)
        shapes |= _layer(f"{block}.SE_Connect.linear1", 128, 512) | _layer(f"{block}.SE_Connect.linear2", 512, 128)
    shapes |= _layer("conv", 1536, 1536, 1) | _layer("pooling.linear1", 128, 1536, 1)
    shapes |= _layer("pooling.linear2", 1536, 128, 1) | _batch_norm("bn", 3072) | _layer("linear", 256, 3072)
    return {"model": _fill(shapes), "best_valid_eer": 100.0}


def utmos(hidden=48, inner=64, channels=16, layers=12, lstm=8, head=24):
    backbone = _backbone(hidden, inner, channels, layers) | _layer("feature_extractor.conv_layers.0.2", channels)
    shapes = {f"wav2vec2.{name}": shape for name, shape in backbone.items()}
    shapes |= {"domain_emb": (1, 128), "judge_emb": (1, 128)}
    for layer in ("l0", "l0_reverse"):
        shapes |= {f"blstm.weight_ih_{layer}": (4 * lstm, hidden + 256), f"blstm.weight_hh_{layer}": (4 * lstm, lstm)}
        shapes |= {f"blstm.bias_ih_{layer}": (4 * lstm,), f"blstm.bias_hh_{layer}": (4 * lstm,)}
    return _fill(shapes | _layer("projection.0", head, 2 * lstm) | _layer("projection.2", 1, head))
