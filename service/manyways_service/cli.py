"""The `manyways` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

import manyways
from manyways.extras import MissingExtra, needs_extra
from manyways.wire.validation import unknown_name

if TYPE_CHECKING:
    from manyways_service.settings import Settings

_EPILOG = "Each setting is also a variable: --judge-url is MANYWAYS_JUDGE_URL. The flag wins."


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("manyways", description="Diversity-aware rewards for GRPO.")
    parser.add_argument("--version", action="version", version=manyways.__version__)
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    # A command reads its own flags, so that this much works without the extra that the command needs.
    for name, command in {"serve": _serve, "demo": _demo, "calibrate": _calibrate}.items():
        commands.add_parser(name, help=command.__doc__, add_help=False).set_defaults(command=command)
    chosen, flags = parser.parse_known_args(arguments)
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        with needs_extra("service"):
            chosen.command(flags)
    except (MissingExtra, manyways.ManywaysError) as error:
        sys.exit(f"manyways: {error}")
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        sys.exit(f"manyways: {_flag(name)} (MANYWAYS_{name.upper()}): {fault['msg']}")
    except KeyboardInterrupt:
        sys.exit(130)


def _serve(flags: list[str]) -> None:
    """Run the scoring service."""
    from manyways_service.http.serve import serve

    parser = argparse.ArgumentParser(
        "manyways serve", description=_serve.__doc__, epilog=_EPILOG, allow_abbrev=False
    )
    serve(_parse(parser, flags)[1])


def _calibrate(flags: list[str]) -> None:
    """Fit the builtin partitioner to your own labelled groups, or to your judge's labels."""
    from manyways_service.calibrate.command import calibrate

    parser = argparse.ArgumentParser(
        "manyways calibrate", description=_calibrate.__doc__, epilog=_EPILOG, allow_abbrev=False
    )
    parser.add_argument(
        "file", type=Path, help="JSON Lines: a group a line, with prompt, responses and clusters"
    )
    parser.add_argument("--out", type=Path, default=Path("calibration.json"), help="Default: %(default)s.")
    parser.add_argument(
        "--most-false-splits",
        type=float,
        default=0.125,
        metavar="SHARE",
        help="Of single-strategy groups, that may be split. Default: %(default)s.",
    )
    chosen, settings = _parse(parser, flags, ("embedding_", "device", "calibration", "judge_"))
    if not 0 <= chosen.most_false_splits <= 1:
        parser.error("--most-false-splits should be from 0 to 1")
    calibrate(chosen.file, chosen.out, chosen.most_false_splits, settings)


def _demo(flags: list[str]) -> None:
    """Score a few bundled groups, and show who earned what and why."""
    parser = argparse.ArgumentParser("manyways demo", description=_demo.__doc__)
    parser.add_argument("--url", help="use this running service, not a scorer in this process")
    url = parser.parse_args(flags).url
    from manyways_service.demo import run_demo

    try:
        client = manyways.Client(url, retry_for=5) if url else None
    except ValueError as error:
        parser.error(str(error))
    run_demo(client)


def _flag(setting: str) -> str:
    return "--" + setting.replace("_", "-")


def _parse(
    parser: argparse.ArgumentParser, flags: list[str], starting: tuple[str, ...] = ("",)
) -> tuple[argparse.Namespace, "Settings"]:
    """The command's own arguments, and the settings, of which those so named get a flag."""
    from manyways_service.settings import Settings

    fields = {name: field for name, field in Settings.model_fields.items() if name.startswith(starting)}
    for name, field in fields.items():
        default = "" if field.default is None or field.default_factory else f" Default: {field.default}."
        parser.add_argument(
            _flag(name), default=argparse.SUPPRESS, metavar="X", help=f"{field.description}{default}"
        )
    chosen, unknown = parser.parse_known_args(flags)
    if unknown:
        parser.exit(2, f"manyways: {unknown_name('flag', unknown[0], map(_flag, fields))}\n")
    return chosen, Settings(**{name: value for name, value in vars(chosen).items() if name in fields})
