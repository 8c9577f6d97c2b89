"""What each rank runs in test_distributed.py. It writes its results to `<folder>/<rank>.json`."""

import json
import sys
from pathlib import Path

import numpy as np
import torch

import msbench
from material import PIPER, SAMPLE_LIST
from msbench.formats import load_benchmark


class Counting:
    """Quick models whose results depend on the clip alone."""

    id, heard = "1", 0

    def transcribe(self, clips):
        self.heard += len(clips)
        return [" ".join(["the"] * (len(clip) % 7)) for clip in clips]

    def embed(self, clips):
        return [[band.mean() for band in np.array_split(np.abs(np.fft.rfft(clip)), 16)] for clip in clips]


def evaluated(chosen=lambda evaluator: evaluator.items, **options):
    model = Counting()
    evaluator = msbench.Evaluator(SAMPLE_LIST, asr=model, encoder=model, mos=None, cache=False, **options)
    for item in chosen(evaluator):
        evaluator.add(item.utt, PIPER / f"{item.utt}.ogg")
    return {"summary": evaluator.compute().summary, "items": len(evaluator.items), "heard": model.heard}


def results(rank, size):
    items = load_benchmark(SAMPLE_LIST).subset(11)
    sampled = [items[index] for index in torch.utils.data.DistributedSampler(items, size, rank)]
    metric = msbench.load_metric("corpus_wer")
    texts = [item.text for item in sampled]
    metric.add_batch(predictions=[text[9:] for text in texts], references=texts, ids=[item.utt for item in sampled])
    lonely = msbench.load_metric("cluster_bootstrap")
    if rank == size - 1:
        lonely.add_batch(values=[1, 2, 4], clusters=["a", "b", "c"], alpha=0.5)
    return {
        "shared": evaluated(limit=11),
        "even": evaluated(limit=11, even=True),
        "sampled": evaluated(lambda _: sampled, limit=11),
        "one item": evaluated(limit=1),
        "corpus_wer": {"summary": metric.compute()},
        "one rank's rows": {"summary": lonely.compute()},
    }


def failure(job):
    try:
        job()
    except msbench.MsbenchError as error:
        return str(error)


if __name__ == "__main__":
    torch.distributed.init_process_group("gloo")
    rank, size = torch.distributed.get_rank(), torch.distributed.get_world_size()
    found, group = results(rank, size), torch.distributed.new_group([0, size - 1])
    if rank in (0, size - 1):
        found["subgroup"] = evaluated(limit=11, process_group=group)
    if rank == 0:
        found["alone"] = evaluated(limit=11, distributed=False)
    metric = msbench.load_metric("corpus_wer")
    found["error"] = failure(lambda: metric.compute(predictions=["a"], references=[7 if rank == 1 else "a"]))
    found["mismatch"] = failure(lambda: evaluated(limit=2 + rank))
    Path(sys.argv[1], f"{rank}.json").write_text(json.dumps(found))
    torch.distributed.destroy_process_group()
