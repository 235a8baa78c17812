from boundcheck.cli.app import main

main()
