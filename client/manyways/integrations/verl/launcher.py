"""verl's own entry point, with a task runner that mixes our advantages into whichever trainer is chosen."""

from typing import Any

import ray
from verl.trainer import main_ppo
from verl.trainer.ppo.v1.trainer_base import TRAINER_REGISTRY

from manyways.integrations.verl.advantages import ManywaysAdvantages, checked_adapter

_run_ppo = main_ppo.run_ppo


def mix_into_trainers() -> None:
    """In place, since verl also goes by a mode's name."""
    for mode, trainer in TRAINER_REGISTRY.items():
        if not issubclass(trainer, ManywaysAdvantages):
            TRAINER_REGISTRY[mode] = type(trainer.__name__, (ManywaysAdvantages, trainer), {})


class TaskRunner(main_ppo.TaskRunnerV1.__ray_actor_class__):  # type: ignore[misc]
    def run(self, config: Any) -> None:
        mix_into_trainers()  # Here, since the trainer lives in this actor's process.
        super().run(config)


def _run_with_manyways(config: Any, task_runner_class: Any) -> None:
    checked_adapter(config)  # Before Ray starts.
    _run_ppo(config, ray.remote(TaskRunner))


def main() -> None:
    main_ppo.run_ppo = _run_with_manyways
    main_ppo.main()
