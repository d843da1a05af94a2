from likemind.cli import main

main()
