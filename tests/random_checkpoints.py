"""Small random weights in the file layouts of the models whose real weights the tests do not fetch."""

import json
import zlib

import numpy as np
import safetensors.torch
import tokenizers
import torch
import transformers

from msbench.models.recognisers.paraformer import import_funasr


def _fill(shapes, seed=""):
    weights = {}
    for name, shape in shapes.items():
        values = np.random.RandomState(zlib.crc32((seed + name).encode())).standard_normal(shape)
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


def ecapa(folder, channels=32, width=24):
    """As speechbrain/spkrec-ecapa-voxceleb, which has 1024 channels and a width of 192."""

    def unit(name, *shape):
        return _layer(f"{name}.conv.conv", *shape) | _batch_norm(f"{name}.norm.norm", shape[0])

    shapes = unit("blocks.0", channels, 80, 5)
    for block in ("blocks.1", "blocks.2", "blocks.3"):
        shapes |= unit(f"{block}.tdnn1", channels, channels, 1) | unit(f"{block}.tdnn2", channels, channels, 1)
        for index in range(7):
            shapes |= unit(f"{block}.res2net_block.blocks.{index}", channels // 8, channels // 8, 3)
        shapes |= _layer(f"{block}.se_block.conv1.conv", 128, channels, 1)
        shapes |= _layer(f"{block}.se_block.conv2.conv", channels, 128, 1)
    shapes |= unit("mfa", 3 * channels, 3 * channels, 1) | unit("asp.tdnn", 128, 9 * channels, 1)
    shapes |= _layer("asp.conv.conv", 3 * channels, 128, 1) | _batch_norm("asp_bn.norm", 6 * channels)
    torch.save(_fill(shapes | _layer("fc.conv", width, 6 * channels, 1)), folder / "embedding_model.ckpt")
    return folder


_WAV2VEC2_SIZES = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 32,
    "conv_dim": [16] * 7,
}


def _filled(network):
    return _fill({name: tuple(tensor.shape) for name, tensor in network.state_dict().items()})


def wavlm_sv(folder):
    """As microsoft/wavlm-base-plus-sv: a pickle, with weight norm under its older names."""
    config = transformers.WavLMConfig(
        **_WAV2VEC2_SIZES, tdnn_dim=[16] * 5, xvector_output_dim=16, use_weighted_layer_sum=True
    )
    weights = _filled(transformers.WavLMForXVector(config))
    convolution = "wavlm.encoder.pos_conv_embed.conv"
    for index, name in enumerate(["weight_g", "weight_v"]):
        weights[f"{convolution}.{name}"] = weights.pop(f"{convolution}.parametrizations.weight.original{index}")
    torch.save(weights, folder / "pytorch_model.bin")
    config.save_pretrained(folder)
    transformers.Wav2Vec2FeatureExtractor(do_normalize=False, return_attention_mask=True).save_pretrained(folder)
    return folder


def mms(folder, alphabets):
    """As facebook/mms-1b-all: English in the main file, and for each of `alphabets` a vocabulary and an adapter."""
    vocabularies = {
        adapter: {token: index for index, token in enumerate(["<pad>", "<s>", "</s>", "<unk>", "|", *letters])}
        for adapter, letters in alphabets.items()
    }
    config = transformers.Wav2Vec2Config(
        **_WAV2VEC2_SIZES,
        vocab_size=len(vocabularies["eng"]),
        adapter_attn_dim=4,
        conv_bias=True,
        do_stable_layer_norm=True,
        feat_extract_norm="layer",
    )
    weights = _filled(transformers.Wav2Vec2ForCTC(config))
    safetensors.torch.save_file(weights, folder / "model.safetensors", {"format": "pt"})
    for adapter, vocabulary in vocabularies.items():
        shapes = {name: tuple(tensor.shape) for name, tensor in weights.items() if "adapter" in name}
        shapes |= _layer("lm_head", len(vocabulary), config.hidden_size)
        safetensors.torch.save_file(_fill(shapes, seed=adapter), folder / f"adapter.{adapter}.safetensors")
    config.save_pretrained(folder)
    (folder / "vocab.json").write_text(json.dumps(vocabularies))
    transformers.Wav2Vec2CTCTokenizer(folder / "vocab.json", target_lang="eng").save_pretrained(folder)
    transformers.Wav2Vec2FeatureExtractor(return_attention_mask=True).save_pretrained(folder)
    return folder


def gigaam(folder, width=32, layers=2, heads=2):
    """As ai-sage/GigaAM-Multilingual, which has a width of 768, 16 layers and 16 heads."""
    vocabulary = list(" абвгдеңөү")
    shapes = _layer("encoder.pre_encode.conv.0", width, 64, 5) | _layer("encoder.pre_encode.conv.2", width, width, 5)
    for layer in (f"encoder.layers.{index}" for index in range(layers)):
        for norm in ("feed_forward1", "self_att", "conv", "feed_forward2", "out"):
            shapes |= _layer(f"{layer}.norm_{norm}", width)
        for part in (f"{layer}.feed_forward1", f"{layer}.feed_forward2"):
            shapes |= _layer(f"{part}.linear1", 4 * width, width) | _layer(f"{part}.linear2", width, 4 * width)
        for projection in ("q", "k", "v", "out"):
            shapes |= _layer(f"{layer}.self_attn.linear_{projection}", width, width)
        shapes |= _layer(f"{layer}.conv.pointwise_conv1", 2 * width, width, 1)
        shapes |= _layer(f"{layer}.conv.depthwise_conv", width, 1, 5) | _layer(f"{layer}.conv.batch_norm", width)
        shapes |= _layer(f"{layer}.conv.pointwise_conv2", width, width, 1)
    weights = _fill(shapes | _layer("head.decoder_layers.0", len(vocabulary) + 1, width, 1))
    bank = transformers.audio_utils.mel_filter_bank(161, 64, 0, 8000, 16000)
    weights["preprocessor.featurizer.0.mel_scale.fb"] = torch.tensor(bank, dtype=torch.float32)
    weights["preprocessor.featurizer.0.spectrogram.window"] = torch.hann_window(320)
    torch.save({f"model.{name}": tensor for name, tensor in weights.items()}, folder / "pytorch_model.bin")

    def part(name, **settings):
        return {"_target_": f"modeling_gigaam.{name}", **settings}

    frames = {"win_length": 320, "hop_length": 160, "n_fft": 320, "center": False}
    sizes = {"feat_in": 64, "n_layers": layers, "d_model": width, "n_heads": heads, "pos_emb_max_len": 5000}
    kinds = {"subsampling": "conv1d", "self_attention_model": "rotary", "conv_norm_type": "layer_norm"}
    settings = {
        "model_name": "multilingual_ctc",
        "model_class": "ctc",
        "sample_rate": 16000,
        "preprocessor": part("FeatureExtractor", sample_rate=16000, features=64, **frames),
        "encoder": part(
            "ConformerEncoder", **sizes, **kinds, subsampling_factor=4, subs_kernel_size=5, conv_kernel_size=5
        ),
        "head": part("CTCHead", feat_in=width, num_classes=len(vocabulary) + 1),
        "decoding": part("CTCGreedyDecoding", vocabulary=vocabulary),
    }
    code = {"AutoConfig": "modeling_gigaam.GigaAMConfig", "AutoModel": "modeling_gigaam.GigaAMModel"}
    config = {"model_type": "gigaam", "auto_map": code, "cfg": {"model": part("GigaAMASR", cfg=settings)}}
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def eres2net(channels=8, blocks=(3, 4, 6, 3), width=192):
    """As speech_eres2net_sv_en_voxceleb_16k, which has 32 channels."""

    def unit(convolution, norm, *shape):
        return {f"{convolution}.weight": shape} | _batch_norm(norm, shape[0])

    def fusion(name, size):
        inner = _layer(f"{name}.local_att.0", size // 4, 2 * size, 1, 1) | _batch_norm(f"{name}.local_att.1", size // 4)
        return inner | _layer(f"{name}.local_att.3", size, size // 4, 1, 1) | _batch_norm(f"{name}.local_att.4", size)

    shapes, fed = unit("conv1", "bn1", channels, 1, 3, 3), channels
    for depth, count in enumerate(blocks):
        size = channels * 2**depth
        shapes |= unit(f"layer{depth + 1}.0.shortcut.0", f"layer{depth + 1}.0.shortcut.1", 2 * size, fed, 1, 1)
        if depth:
            shapes[f"layer{depth}_downsample.weight"] = (2 * size, size, 3, 3)
            shapes |= fusion(f"fuse_mode{'1234'[: depth + 1]}", 2 * size)
        for block in (f"layer{depth + 1}.{index}" for index in range(count)):
            shapes |= unit(f"{block}.conv1", f"{block}.bn1", size, fed, 1, 1)
            shapes |= unit(f"{block}.conv3", f"{block}.bn3", 2 * size, size, 1, 1)
            for half in range(2):
                shapes |= unit(f"{block}.convs.{half}", f"{block}.bns.{half}", size // 2, size // 2, 3, 3)
            shapes |= fusion(f"{block}.fuse_models.0", size // 2) if depth >= 2 else {}
            fed = 2 * size
    weights = _fill(shapes | _layer("seg_1", width, 20 * fed))
    # All pooled values are positive. Without this, every clip would give nearly the same direction.
    weights["seg_1.weight"] -= weights["seg_1.weight"].view(width, -1, 10).mean(dim=2).repeat_interleave(10, dim=1)
    return weights


def paraformer(folder, characters, width=32):
    """As funasr's paraformer-zh, a SeACo Paraformer with a width of 512 and 50 encoder layers."""
    funasr = import_funasr()
    stack = {"attention_heads": 2, "linear_units": width, "num_blocks": 2, "kernel_size": 11}
    config = {
        "model": "SeacoParaformer",
        "model_conf": {"ctc_weight": 0.0, "predictor_bias": 1, "inner_dim": width, "bias_encoder_type": "lstm"},
        "encoder": "SANMEncoder",
        "encoder_conf": stack | {"output_size": width, "input_layer": "pe", "selfattention_layer_type": "sanm"},
        "decoder": "ParaformerSANMDecoder",
        "decoder_conf": stack | {"att_layer_num": 2},
        "seaco_decoder": "ParaformerSANMDecoder",
        "seaco_decoder_conf": stack | {"use_output_layer": False, "wo_input_layer": True},
        "predictor": "CifPredictorV3",
        "predictor_conf": {"idim": width, "l_order": 1, "r_order": 1, "tail_threshold": 0.45, "upsample_times": 3},
        "frontend": "WavFrontend",
        "frontend_conf": {"fs": 16000, "n_mels": 80, "lfr_m": 7, "lfr_n": 6},
        "tokenizer": "CharTokenizer",
        "tokenizer_conf": {"unk_symbol": "<unk>", "split_with_space": True},
    }
    tokens = ["<blank>", "<s>", "</s>", *characters, "<unk>"]
    own = json.loads(json.dumps(config))
    own["tokenizer_conf"]["token_list"] = tokens
    network, _ = funasr.AutoModel.build_model(**own, device="cpu", ncpu=torch.get_num_threads())
    torch.save(_filled(network), folder / "model.pt")
    (folder / "config.yaml").write_text(json.dumps(config))
    (folder / "tokens.json").write_text(json.dumps(tokens))
    return folder


def _tokenizer(kind, tokens, **names):
    vocabulary = tokenizers.models.WordLevel({token: index for index, token in enumerate(tokens)}, "<unk>")
    backend = tokenizers.Tokenizer(vocabulary)
    backend.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    backend.decoder = tokenizers.decoders.Metaspace()
    return kind(tokenizer_object=backend, unk_token="<unk>", **names)


def omnilingual(folder):
    """As hf-audio/omniasr-ctc-300m-v2, whose blank is <s> and not its padding."""
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *"▁abcक"]
    config = transformers.OmniASRCTCConfig(vocab_size=len(tokens), audio_config=_WAV2VEC2_SIZES)
    network = transformers.OmniASRForCTC(config)
    network.load_state_dict(_filled(network))
    network.save_pretrained(folder)
    tokenizer = _tokenizer(transformers.ParakeetTokenizer, tokens, bos_token="<s>", pad_token="<pad>", eos_token="</s>")
    transformers.OmniASRCTCProcessor(transformers.OmniASRFeatureExtractor(), tokenizer).save_pretrained(folder)
    return folder


def qwen3_asr(folder, width=32):
    """As Qwen/Qwen3-ASR-1.7B-hf, with a shorter chat template."""
    specials = {"audio_token": "<audio>", "audio_bos_token": "<from>", "audio_eos_token": "<to>"}
    tokens = ["<end>", "<unk>", *specials.values(), "English", "Chinese", *(f"▁w{index}" for index in range(40))]
    heard = {"encoder_layers": 1, "encoder_attention_heads": 2, "encoder_ffn_dim": width, "d_model": width}
    written = {"num_hidden_layers": 1, "num_attention_heads": 2, "num_key_value_heads": 1, "head_dim": 16}
    config = transformers.Qwen3ASRConfig(
        audio_config=heard | {"model_type": "qwen3_asr_encoder", "output_dim": width, "downsample_hidden_size": 8},
        text_config=written
        | {"model_type": "qwen3", "hidden_size": width, "intermediate_size": width, "vocab_size": len(tokens)},
        audio_token_id=2,
        pad_token_id=0,
        eos_token_id=0,
        tie_word_embeddings=False,
    )
    network = transformers.Qwen3ASRForConditionalGeneration(config)
    network.load_state_dict(_filled(network))
    network.save_pretrained(folder)
    template = (
        "{% for message in messages %}{% for part in message.content %}"
        "{{ '<from><audio><to>' if part.type == 'audio' else part.text }}{% endfor %}{% endfor %}"
    )
    tokenizer = _tokenizer(
        transformers.PreTrainedTokenizerFast, tokens, pad_token="<end>", extra_special_tokens=specials
    )
    transformers.Qwen3ASRProcessor(transformers.Qwen3ASRFeatureExtractor(), tokenizer, template).save_pretrained(folder)
    return folder
