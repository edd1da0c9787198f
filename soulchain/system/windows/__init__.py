"""The calls that only Windows has. The modules beside this package import it there, and nowhere else."""
