"""The `gkcheck` command."""

import click

from ..checker import check
from .formats import json_report


@click.command()
@click.argument("paths", nargs=-1, required=True)
@click.option("--output-format", default="json", type=click.Choice(["json"]))
@click.option("--shapes", is_flag=True)
@click.option("--input-shape", multiple=True)
def main(paths: tuple[str, ...], output_format: str, shapes: bool, input_shape: tuple[str, ...]) -> None:
    """Check the shapes, dtypes and formats of model graphs."""
    pairs = (text.rpartition(":") for text in input_shape)
    pinned = {name: [int(size) for size in sizes.split(",")] for name, _, sizes in pairs}
    reports = [check(path, input_shapes=pinned, shapes=shapes) for path in paths]
    click.echo(json_report.render(reports, shapes), nl=False)
    raise SystemExit(not all(report.passed for report in reports))
