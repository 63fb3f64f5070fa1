"""The driver behind scripts/bench. To add benchmarks, see areas/__init__.py."""
