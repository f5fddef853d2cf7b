from priorpad.cli import main

main()
