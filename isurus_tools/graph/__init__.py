"""Which nodes make up each graph. The launch files, `scripts/survey`, the tests and the benchmarks all start these."""
