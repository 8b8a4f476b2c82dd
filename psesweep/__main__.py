from psesweep.cli.app import main

main()
