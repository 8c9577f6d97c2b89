"""Scoring from inside a training run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from transformers import TrainerCallback

from msbench.errors import InputError
from msbench.items import Item
from msbench.models.devices import in_eval_mode, same_random_state
from msbench.scoring.evaluator import Evaluator
from msbench.scoring.run import Run

__all__ = ["ScoreCallback", "undisturbed"]


@contextmanager
def undisturbed(model: torch.nn.Module) -> Iterator[None]:
    """Synthesise in here: in eval mode, without gradients, and without using up the training's random numbers."""
    gpus = sorted({weights.device.index for weights in model.parameters() if weights.is_cuda})
    with torch.no_grad(), same_random_state(gpus), in_eval_mode(model):
        yield


class ScoreCallback(TrainerCallback):
    """Scores every `every` steps and at the end, and logs through the trainer.

    `synthesise(model, item)` gives a clip and its sampling rate. With `release`, the scoring models give their memory
    back after each round.
    """

    def __init__(
        self,
        trainer: Any,
        evaluator: Evaluator,
        synthesise: Callable[[Any, Item], tuple[Any, int]],
        *,
        every: int,
        prefix: str = "msbench_",
        release: bool = False,
    ) -> None:
        if every < 1:
            raise InputError(f"every must be 1 step or more; got {every}.")
        self._trainer, self._evaluator, self._synthesise = trainer, evaluator, synthesise
        self._every, self._prefix, self._release = every, prefix, release
        self.run: Run | None = None  # the latest

    def on_step_end(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        if state.global_step % self._every and state.global_step < state.max_steps:
            return
        model = self._trainer.model
        with undisturbed(model):
            for item in self._evaluator.items:
                self._evaluator.add(item.utt, *self._synthesise(model, item))
        self.run = self._evaluator.compute(f"step {state.global_step}")
        if self._release:
            self._evaluator.release()
        was_due = control.should_log  # logging clears it, which would swallow this step's loss
        self._trainer.log(self.run.scalars(self._prefix))
        control.should_log = was_due
