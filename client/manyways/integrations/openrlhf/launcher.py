"""OpenRLHF's own entry point, after a check of its flags, which an executor never sees."""

import argparse
import runpy
import sys
from collections.abc import Sequence

from manyways.errors import ManywaysError
from manyways.integrations.adapter import conflict
from manyways.integrations.openrlhf.executor import GroupExecutor

_DEFAULTS = {
    "--train.agent_func_path": None,
    "--rollout.n_samples_per_prompt": 1,
    "--eval.n_samples_per_prompt": 4,
    "--eval.dataset": None,
    "--data.label_key": None,
    "--algo.advantage.estimator": "gae",
    "--algo.kl.init_coef": 0.01,
    "--reward.remote_url": None,
    "--reward.model_name_or_path": None,
    "--reward.overlong_buffer_len": None,
    "--reward.stop_properly_penalty_coef": None,
}


def check_flags(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for flag, default in _DEFAULTS.items():
        parser.add_argument(flag, dest=flag, default=default, type=str if default is None else type(default))
    parser.add_argument("--algo.kl.use_loss", dest="--algo.kl.use_loss", action="store_true")
    flags = vars(parser.parse_known_args(arguments)[0])
    path = flags["--train.agent_func_path"]
    kind = runpy.run_path(path).get("AgentExecutor") if path else None
    if not (isinstance(kind, type) and issubclass(kind, GroupExecutor)):
        raise conflict(
            "--train.agent_func_path", "Should name a file whose AgentExecutor subclasses GroupExecutor"
        )
    executor = kind()
    if flags["--rollout.n_samples_per_prompt"] != executor.group_size:
        raise conflict(
            "--rollout.n_samples_per_prompt", f"Should be the executor's group_size, {executor.group_size}"
        )
    if flags["--eval.dataset"] and flags["--eval.n_samples_per_prompt"] != executor.eval_group_size:
        raise conflict(
            "--eval.n_samples_per_prompt", f"Should be its eval_group_size, {executor.eval_group_size}"
        )
    for flag in ("--reward.remote_url", "--reward.model_name_or_path"):
        if flags[flag]:
            raise conflict(
                flag, "Is ignored beside an executor: leave it out, and see the class's remote_url"
            )
    if executor.adapter.settings.watch_only:
        return
    if not flags["--data.label_key"] and executor.adapter.needs_references:
        raise conflict("--data.label_key", "Is needed, to name the references")
    if flags["--algo.advantage.estimator"] != "dr_grpo":
        raise conflict("--algo.advantage.estimator", "Should be dr_grpo: the others rescale the advantages")
    if flags["--algo.kl.init_coef"] and not flags["--algo.kl.use_loss"]:
        raise conflict(
            "--algo.kl.use_loss", "Is needed to keep KL out of the advantages; or give --algo.kl.init_coef 0"
        )
    for flag in ("--reward.overlong_buffer_len", "--reward.stop_properly_penalty_coef"):
        if flags[flag] is not None:
            raise conflict(flag, "Would change the advantages: leave it out")


def main() -> None:
    try:
        check_flags(sys.argv[1:])
    except (ManywaysError, OSError) as error:
        sys.exit(f"manyways: {error}")
    runpy.run_module("openrlhf.cli.train_ppo_ray", run_name="__main__", alter_sys=True)
