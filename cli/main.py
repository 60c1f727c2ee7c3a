"""The `gkcheck` command."""

import gc
import os
import sys

INTERRUPTED = 130


def main() -> int:
    # The process is short, and frees little: collecting would only slow its imports and its exit.
    gc.disable()
    try:
        return invoke(sys.argv[1:])
    except KeyboardInterrupt:
        return INTERRUPTED
    finally:
        gc.freeze()


def invoke(arguments: list[str]) -> int:
    """Run the command, and return its exit code."""
    from .config.settings import UsageError
    from .terminal import tell

    try:
        if not arguments or "_GKCHECK_COMPLETE" in os.environ or any(a.startswith("-") for a in arguments):
            from .command import parse_and_run

            return parse_and_run(arguments)
        # Paths alone need no parser, and importing click takes as long as checking most models.
        from .config.resolve import resolve
        from .run import run

        return run(resolve({"paths": arguments}))
    except Exception as error:
        from ..checker.errors import describe_exception
        from ..rules.authoring.plugins import PluginError

        # Python's own exit code for an exception is 1, which would read as a finding.
        is_expected = isinstance(error, (UsageError, PluginError, OSError))
        tell(f"error: {error}" if is_expected else f"error: gkcheck itself raised {describe_exception(error)}")
        return 2
