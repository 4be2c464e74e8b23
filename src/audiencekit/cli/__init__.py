"""The command line: arguments in, one library call, output out."""

from audiencekit.cli.app import main, run_process

__all__ = ["main", "run_process"]
