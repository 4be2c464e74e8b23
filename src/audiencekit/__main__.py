from audiencekit.cli import main

main()
