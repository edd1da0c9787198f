from soulchain.cli import main

main()
