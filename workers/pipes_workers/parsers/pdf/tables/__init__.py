"""Finds tables by their grids, by the rules between their rows and by alignment, in that order."""
