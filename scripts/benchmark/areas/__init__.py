"""One module for each part of the product. The driver finds them all, and calls in each

    def benchmarks(bench: Bench) -> Iterator[Benchmark]

That only lists names. Whatever takes time belongs in a benchmark's `prepare`, which runs only if
the benchmark is chosen.
"""
