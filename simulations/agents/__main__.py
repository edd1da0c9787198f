from simulations.agents.command import main

if __name__ == "__main__":
    main(prog_name="python -m simulations agents")
