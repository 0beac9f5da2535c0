"""Suites, the grid of cells, running one cell, and executors."""
