"""The `manyways` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

import manyways
from manyways.wire.validation import unknown_name
from manyways_service.extras import MissingExtra, needs_extra

if TYPE_CHECKING:
    from manyways_service.settings import Settings


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("manyways", description="Diversity-aware rewards for GRPO.")
    parser.add_argument("--version", action="version", version=manyways.__version__)
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    # A command reads its own flags, so that this much works without the extra that the command needs.
    for name, command in {"serve": _serve, "demo": _demo}.items():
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
    from manyways_service.settings import Settings

    serve(_read_settings(Settings, flags))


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


def _read_settings(model: type["Settings"], flags: list[str]) -> "Settings":
    epilog = "Each flag is also a variable: --max-body-bytes is MANYWAYS_MAX_BODY_BYTES. The flag wins."
    parser = argparse.ArgumentParser(
        "manyways serve", description=_serve.__doc__, epilog=epilog, allow_abbrev=False
    )
    for name, field in model.model_fields.items():
        default = "" if field.default is None or field.default_factory else f" Default: {field.default}."
        parser.add_argument(
            _flag(name), default=argparse.SUPPRESS, metavar="X", help=f"{field.description}{default}"
        )
    chosen, unknown = parser.parse_known_args(flags)
    if unknown:
        parser.exit(2, f"manyways: {unknown_name('flag', unknown[0], map(_flag, model.model_fields))}\n")
    values: dict[str, Any] = vars(chosen)
    return model(**values)
