// scripts/bench puts this in place of the function of the same name in ../options.cpp.

void price_all(const std::vector<Option>& book, double rate, std::vector<double>& prices) {
  const std::size_t n = book.size();
#pragma omp parallel for simd schedule(static)
  for (std::size_t i = 0; i < n; i++)
    prices[i] = price(book[i], rate);
}
