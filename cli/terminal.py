"""The streams that styled text goes to. rich is imported only to draw on a terminal."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Iterable, Iterator

from ..checker.readable.spans import PIPE_WIDTH, Line, inert, plain
from .config.settings import UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TextIO


class Screen:
    """Standard output, as far as a report has to fit it."""

    def __init__(self, color: str = "auto") -> None:
        self.is_terminal = sys.stdout is not None and sys.stdout.isatty()
        self.width = PIPE_WIDTH
        if self.is_terminal:
            from shutil import get_terminal_size

            self.width = max(get_terminal_size().columns, 20)
        if color == "auto" and not os.environ.get("NO_COLOR"):
            is_forced = os.environ.get("FORCE_COLOR", "") not in ("", "0")
            self.has_color = is_forced or (self.is_terminal and os.environ.get("TERM") != "dumb")
        else:
            self.has_color = color == "always"

    def show(self, lines: Iterable[Line], paths: Iterable[str] = ()) -> None:
        """Lines are wrapped between words, and never inside one of `paths`, so that it can be clicked or copied."""
        write(self._drawn(lines, paths) if self.is_terminal or self.has_color else plain(lines))

    def _drawn(self, lines: Iterable[Line], paths: Iterable[str]) -> str:
        from rich.console import Console
        from rich.text import Text

        colors = "standard" if self.has_color else None
        console = Console(force_terminal=True, color_system=colors, no_color=False, width=self.width)  # type: ignore[arg-type]
        spaced_paths = {inert(path) for path in paths if " " in path}
        rows = []
        for line in lines:
            text = Text.assemble(*((inert(part), style) for part, style in line))
            text.rstrip()
            if not self.is_terminal or text.cell_len <= self.width:
                rows.append(text)
                continue
            # A line's first span is its margin, if it is indented, and what wraps stays to the right of it.
            first_span, _ = line[0]
            indent = len(first_span) if first_span.startswith(" ") else 2
            margin = min(indent, self.width // 3)
            for index, row in enumerate(text.divide(_breaks(text.plain, margin, self.width, spaced_paths))):
                row.rstrip()
                rows.append(Text(" " * margin) + row if index else row)
        with console.capture() as capture:
            console.print(Text("\n").join(rows), soft_wrap=True)
        return capture.get()


def _breaks(text: str, margin: int, width: int, spaced_paths: Iterable[str]) -> Iterator[int]:
    """Where each further row starts. A word that is wider than a row is left for the terminal to fold."""
    import re

    from rich.cells import cell_len

    for path in sorted(spaced_paths, key=len, reverse=True):
        text = text.replace(path, path.replace(" ", "_"))
    start = margin
    for word in re.finditer(r"\S+", text):
        if cell_len(text[start : word.end()]) > width - margin and text[start : word.start()].strip():
            start = word.start()
            yield start


def write_document(text: str) -> None:
    """For a program to read, so it is UTF-8 whatever the console or the locale would take."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    write(text)


def write(text: str) -> None:
    try:
        _send(sys.stdout, text)
    except BrokenPipeError:
        pass  # The reader has seen enough, and the exit code still gives the verdict.
    except OSError as error:
        raise UsageError(f"cannot write the output: {error.strerror}") from None


def tell(message: str) -> None:
    """One line on standard error."""
    try:
        _send(sys.stderr, inert(message) + "\n")
    except OSError:
        return


def _send(stream: TextIO | None, text: str) -> None:
    if stream is None:
        return
    encoding = stream.encoding or "utf-8"
    try:
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()
    except OSError:
        # Python flushes once more as it exits, and would print that failure.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise
