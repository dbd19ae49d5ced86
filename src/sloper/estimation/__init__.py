"""The reference population, and estimation of unknown measurements from known ones."""
