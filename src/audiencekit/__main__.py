from audiencekit.cli import run_process

run_process()
