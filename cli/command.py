"""The options, as click parses and completes them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import click

from ..rules.findings import RULES, SEVERITIES
from . import VERSION
from .config.input_flags import take_inputs
from .config.resolve import resolve
from .config.settings import OUTPUT_FORMATS, UsageError
from .config.values import parse_names
from .terminal import Screen, write

COMPLETE = "_GKCHECK_COMPLETE"
FILE = {"type": click.Path(dir_okay=False, readable=False), "metavar": "FILE"}
EPILOG = """\b
Exit codes:
  0  passed
  1  a finding at or above --fail-on
  2  a file, an option or the config could not be used"""


def _complete_rules(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    earlier, comma, last = typed.rpartition(",")
    return [earlier + comma + name for name in sorted(RULES) if name.startswith(last)]


def _option(name: str, help: str, **details: Any) -> click.Option:
    return click.Option([name], help=help, **details)


def _list(name: str, metavar: str, help: str, **details: Any) -> click.Option:
    return _option(name, help, metavar=metavar, multiple=True, **details)


def _choice(name: str, metavar: str, choices: Sequence[str], help: str) -> click.Option:
    return _option(name, help.format(", ".join(choices)), type=click.Choice(choices), metavar=metavar)


GROUPS = {
    "Sizes": [
        _list(
            "--input-shape",
            "NAME:SHAPE",
            "Set an input's shape: images:1,3,224,224. An axis may be a name, a range like 1..8, or -1 to keep it.",
        ),
        _list(
            "--dim",
            "NAME=SIZES",
            "Promise that the model works at these sizes: n=8, n=1..64, n=32..640:32, n=1,2,4 or 'past+seq<=2048'.",
        ),
        _option(
            "--batch",
            "Promise these batch sizes, and that each item gives what it gives alone: 1..64.",
            metavar="SIZES",
        ),
        _list("--input-value", "NAME=VALUE", "Set an input of one element: sr=16000 or use_cache_branch=false."),
        _list("--input-format", "NAME:FORMAT", "Declare an input's layout: images:NHWC."),
    ],
    "Reports and copies": [
        _option("--shapes", "Also list every tensor.", is_flag=True),
        _option("--fix", "Write a repaired copy of an ONNX model, with the shapes that the options give.", **FILE),
        _option("--annotate", "Write a copy of an ONNX model with its shapes and findings, for Netron.", **FILE),
        _choice("--output-format", "FORMAT", OUTPUT_FORMATS, "One of {}. Default: full."),
        _option("--output-file", "Write the report to this file.", **FILE),
        _choice("--color", "WHEN", ("auto", "always", "never"), "When to use colour: {}. Default: auto."),
    ],
    "What fails the run": [
        _option("--compatible-with", "Fail on what would break a caller of this model, or JSON report.", metavar="OLD"),
        _list("--select", "RULES", "Report only these rules (comma-separated).", shell_complete=_complete_rules),
        _list("--ignore", "RULES", "Do not report these rules.", shell_complete=_complete_rules),
        _choice("--fail-on", "SEVERITY", SEVERITIES, "The least severity that fails the run: {}. Default: warning."),
        _option("--baseline", "Fail only on findings that this baseline lacks.", **FILE),
        _option("--write-baseline", "Accept the present findings into this baseline.", **FILE),
    ],
    "Sizes as trtexec takes them": [
        _option("--minShapes", "The least shapes of a profile: ids:1x1,mask:1x1.", metavar="SHAPES"),
        _option("--optShapes", "The shapes to tune for. Alone, they are the only ones.", metavar="SHAPES"),
        _option("--maxShapes", "The greatest shapes.", metavar="SHAPES"),
    ],
    "Sizes as ATC takes them": [
        click.Option(
            ["--input_shape", "atc_shape"],
            help="Shapes that replace the declared ones: 'a:-1,3;b:1~8'.",
            metavar="SHAPES",
        ),
        click.Option(["--input_format", "atc_format"], help="One layout for all inputs: NCHW.", metavar="FORMAT"),
        _option("--dynamic_batch_size", "Gears for a -1 at axis 0: 1,2,4,8.", metavar="GEARS"),
        _option("--dynamic_image_size", "Gears for height and width: '416,416;832,832'.", metavar="GEARS"),
        _option("--dynamic_dims", "Gears with a size for each -1: '1,128;2,256'.", metavar="GEARS"),
    ],
    "Files and config": [
        _option(
            "--config", "Use this config and its plug-ins, not the nearest gkcheck.toml or pyproject.toml.", **FILE
        ),
        _option("--isolated", "Look for no config.", is_flag=True),
        _list("--exclude", "PATTERN", "Skip these files and folders inside a folder."),
        _option("--force-exclude", "Skip excluded files even when they are named.", is_flag=True),
        _list("--plugin", "MODULE", "Import a module or a .py file that adds operators."),
        _option("--jobs", "How many processes to use. Default: automatic.", type=click.IntRange(1), metavar="N"),
    ],
    "Help": [
        _option("--explain", "Explain a rule.", metavar="RULE", shell_complete=_complete_rules),
        _option("--list-rules", "List the rules.", is_flag=True),
        _option("--list-ops", "List the operators that gkcheck knows.", is_flag=True),
        _choice("--completion", "SHELL", ("bash", "zsh", "fish"), "Print the completion script for one of {}."),
        _option("--version", "Show the version.", is_flag=True),
    ],
}
OPTIONS = [option for options in GROUPS.values() for option in options]


class GroupedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, options in GROUPS.items():
            listed = [*options, self.get_help_option(ctx)] if title == "Help" else options
            with formatter.section(title):
                formatter.write_dl([row for option in listed if option and (row := option.get_help_record(ctx))])


@click.command(
    "gkcheck",
    cls=GroupedCommand,
    params=[click.Argument(["paths"], nargs=-1, type=click.Path(readable=False), metavar="PATH..."), *OPTIONS],
    epilog=EPILOG,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    no_args_is_help=True,
)
def command(**options: Any) -> int:
    """Check the shapes, dtypes and formats of ONNX, GE and MindSpore graphs, without running them.

    PATH is a file, a folder, or - for standard input.
    """
    flags = {name: value for name, value in options.items() if value not in (None, False, ())}
    if empty := [name for name, value in flags.items() if value == ""]:
        raise UsageError(f"{next(option.opts[0] for option in OPTIONS if option.name == empty[0])} needs a value")
    if flags.pop("version", False):
        write(f"gkcheck {VERSION}\n")
        return 0
    if shell := flags.pop("completion", None):
        from click.shell_completion import shell_complete

        return shell_complete(command, {}, "gkcheck", COMPLETE, f"{shell}_source")
    questions = {name: flags.pop(name) for name in ("explain", "list_rules", "list_ops") if name in flags}
    isolated = flags.pop("isolated", False)
    settings = resolve(_as_fields(flags), isolated)
    if questions:
        from .output.catalog import answer

        if len(questions) > 1 or settings.paths:
            raise UsageError("--explain, --list-rules and --list-ops each stand alone, and take no PATH")
        Screen(settings.color).show(answer(**questions))
        return 0
    if not settings.paths:
        raise UsageError("name a file or a folder to check, such as `gkcheck model.onnx`")
    from .run import run

    return run(settings)


def _as_fields(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags as fields of `Settings`."""
    flags["inputs"] = take_inputs(flags)
    flags["plugins"] = [(name, os.getcwd()) for name in flags.pop("plugin", ())]
    flags["exclude"] = [(pattern, os.getcwd()) for pattern in flags.get("exclude", ())]
    return flags | {name: parse_names(flags[name]) for name in ("select", "ignore") if name in flags}


def parse_and_run(arguments: Sequence[str]) -> int:
    try:
        return int(command.main(arguments, "gkcheck", COMPLETE, standalone_mode=False))
    except click.Abort as abort:
        # click takes any EOFError for the user's wish to stop, as it does Ctrl-C.
        raise abort.__cause__ or KeyboardInterrupt from None
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.ClickException as error:
        raise UsageError(error.format_message()) from None
