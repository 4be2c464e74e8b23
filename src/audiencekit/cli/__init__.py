"""The command line: arguments in, one library call, output out."""

from audiencekit.cli.app import main

__all__ = ["main"]
