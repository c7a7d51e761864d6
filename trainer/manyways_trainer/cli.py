"""The `manyways-train` command."""

import argparse
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import manyways
from manyways.extras import MissingExtra, needs_extra
from manyways.wire.validation import unknown_name
from manyways_trainer.config import Config, resolve
from manyways_trainer.errors import TrainingError
from manyways_trainer.runs.folder import CHECKPOINT, CONFIG, read_config

if TYPE_CHECKING:
    from manyways_trainer.policy.ranks import Ranks

_EPILOG = "These defaults are for your own model and data. The built-in tasks set their own."


def main(arguments: Sequence[str] | None = None) -> None:
    parser = _parser()
    chosen, unknown = parser.parse_known_args(arguments)
    if unknown:
        parser.exit(
            2, f"manyways-train: {unknown_name('flag', unknown[0], map(_flag, Config.model_fields))}\n"
        )
    for name in ("HF_HUB_DISABLE_TELEMETRY", "HF_HUB_DISABLE_PROGRESS_BARS"):
        os.environ.setdefault(name, "1")
    logging.basicConfig(format="%(message)s")
    try:
        flags = {name: value for name, value in vars(chosen).items() if name in Config.model_fields}
        with needs_extra("trainer"):
            chosen.command(chosen, flags, read_config(chosen.config) if chosen.config else {})
    except (MissingExtra, TrainingError, manyways.ManywaysError, OSError) as error:
        sys.exit(f"manyways-train: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _run(chosen: argparse.Namespace, flags: dict[str, Any], saved: dict[str, Any]) -> None:
    """Train one recipe. The same command again goes on from its last checkpoint."""
    if chosen.resume:
        if not chosen.out or not (chosen.out / CHECKPOINT).is_file():
            raise TrainingError(f"--resume needs --out to name a folder with a {CHECKPOINT} in it.")
        saved = read_config(chosen.out / CONFIG) | saved
    config = _resolved(flags, saved)
    from manyways_trainer.tasks import load_task

    task = load_task(config)
    from manyways_trainer.train import train

    out = chosen.out or Path("runs", f"{Path(task.name).name}-{config.recipe}-{config.seed}")
    with _session(chosen, config) as (client, ranks):
        train(config, task, out, client, ranks)
        if ranks.is_main:
            print(f"Done. The model, metrics and checkpoint are in {out}.")


def _compare(chosen: argparse.Namespace, flags: dict[str, Any], saved: dict[str, Any]) -> None:
    """Train each recipe from the same start, for each seed, and write results.json and plots."""
    if chosen.seeds < 1:
        raise TrainingError("--seeds should be 1 or more.")
    recipes = dict.fromkeys(name.strip() for name in chosen.recipes.split(",") if name.strip() != "base")
    if not recipes:
        raise TrainingError("--recipes should name a recipe; base is always reported.")
    first = _resolved(flags, saved).seed
    configs = [
        _resolved(flags | {"recipe": recipe, "seed": seed}, saved)
        for seed in range(first, first + chosen.seeds)
        for recipe in recipes
    ]
    from manyways_trainer.compare import compare

    with _session(chosen, configs[0]) as (client, ranks):
        compare(configs, chosen.out, client, ranks)


@contextmanager
def _session(chosen: argparse.Namespace, config: Config) -> Iterator[tuple[manyways.Client, "Ranks"]]:
    from tqdm.contrib.logging import logging_redirect_tqdm

    from manyways_trainer.policy.ranks import Ranks
    from manyways_trainer.runs.local_service import local_service

    ranks = Ranks(config.device)
    logging.getLogger(__package__).setLevel(logging.INFO if ranks.is_main else logging.ERROR)
    logging.getLogger("manyways").setLevel(logging.WARNING if ranks.is_main else logging.ERROR)
    with ExitStack() as stack:
        stack.callback(ranks.close)
        stack.enter_context(logging_redirect_tqdm())
        url = chosen.url or ranks.on_main(lambda: stack.enter_context(local_service()))
        # A local service that has died will not come back.
        patience = chosen.retry_for if chosen.retry_for is not None else 300 if chosen.url else 10
        try:
            client = manyways.Client(url, retry_for=patience)
        except ValueError as error:
            raise TrainingError(str(error)) from None
        yield client, ranks


def _resolved(flags: dict[str, Any], saved: dict[str, Any]) -> Config:
    try:
        return resolve(flags, saved)
    except manyways.InvalidRequest as error:
        raise TrainingError(f"{_flag(error.field or 'config')}: {error.message}") from None


def _flag(setting: str) -> str:
    return "--" + setting.replace("_", "-")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "manyways-train", description="GRPO, with every reward from a manyways service."
    )
    parser.add_argument("--version", action="version", version=manyways.__version__)
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    run, compare = (
        commands.add_parser(
            name,
            help=command.__doc__,
            description=command.__doc__,
            epilog=_EPILOG,
            allow_abbrev=False,
            usage="%(prog)s [options]",
        )
        for name, command in {"run": _run, "compare": _compare}.items()
    )
    run.set_defaults(command=_run)
    run.add_argument("--out", type=Path, metavar="DIR", help="Default: runs/TASK-RECIPE-SEED.")
    run.add_argument("--resume", action="store_true", help="Take the settings of the run in --out.")
    compare.set_defaults(command=_compare)
    compare.add_argument(
        "--recipes", required=True, metavar="A,B", help=Config.model_fields["recipe"].description
    )
    compare.add_argument(
        "--seeds", type=int, default=3, metavar="N", help="How many, from --seed on. Default: 3."
    )
    compare.add_argument("--out", type=Path, required=True, metavar="DIR")
    for command, left_out in ((run, {"format_version"}), (compare, {"format_version", "recipe"})):
        command.add_argument("--url", help="A running service. If not set, one is started and stopped.")
        command.add_argument(
            "--retry-for",
            type=float,
            metavar="SECONDS",
            help="How long to wait for a lost service. Default: 300 with --url.",
        )
        command.add_argument(
            "--config", type=Path, metavar="FILE", help="JSON with any of the settings below; flags win."
        )
        for name, field in Config.model_fields.items():
            if name not in left_out:
                is_shown = field.default and not field.default_factory
                kind: dict[str, Any] = (
                    {"action": argparse.BooleanOptionalAction}
                    if field.annotation is bool
                    else {"metavar": "X"}
                )
                text = f"{field.description} Default: {field.default}." if is_shown else field.description
                command.add_argument(_flag(name), default=argparse.SUPPRESS, help=text, **kind)
    return parser
