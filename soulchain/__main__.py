from soulchain.cli import main

main(prog_name="soulchain")
