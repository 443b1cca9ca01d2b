"""Speed and accuracy beside peers. `benchmarks/run.sh --help` lists the parts."""
