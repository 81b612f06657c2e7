"""What the benchmark, the GPU check and the end-to-end tests share."""
