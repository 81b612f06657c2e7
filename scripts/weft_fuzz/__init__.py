"""The differential fuzzer: generators of loop programs, and the runs that compare them."""
