"""Baselines and timings. Run them from the repository's root, as in `python -m benchmarks.speed --help`."""
