// Reads an array once on all threads, which measures the memory's bandwidth. It is built with OpenMP, and without Weft.
// Usage: read [ELEMENTS]

#include "benchmark.h"

// Several streams at once keep more loads in flight than one does.
std::uint64_t read(const std::uint64_t* words, int n) {
  const int quarter = n / 4;
  std::uint64_t sum = 0;
#pragma omp parallel for simd schedule(static) reduction(+ : sum)
  for (int i = 0; i < quarter; i++)
    sum += words[i] + words[quarter + i] + words[2 * quarter + i] + words[3 * quarter + i];
  return sum;
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 1, 100000);
  const std::vector<std::uint64_t> ones(n, 1);
  volatile std::uint64_t sum = 0; // Keeps every call.
  report_fastest([&] { sum = read(ones.data(), n); });
  std::printf("words read: %ju\n", static_cast<std::uintmax_t>(sum));
}
