"""The benchmark that a run was scored on, found again."""

from msbench.errors import InputError
from msbench.formats import StrPath, load_benchmark
from msbench.items import Benchmark
from msbench.protocols import Signature


def benchmark_of(
    signature: Signature, source: StrPath | None, prompt_benchmark: StrPath | None, audio_root: StrPath | None
) -> Benchmark:
    loaded = load_benchmark(
        source,
        signature.lang,
        audio_root,
        split=signature.split or "main",
        track=signature.track,
        prompt_lang=signature.prompt_lang,
        prompt_benchmark=prompt_benchmark,
    )
    if loaded.fingerprint != signature.benchmark:
        raise InputError(f"The run was not scored on {loaded.source} as it is now. Pass its --benchmark.")
    return loaded
