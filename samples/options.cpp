// Prices a book of European options with the Black-Scholes formula, at several interest rates.
// Usage: options [OPTIONS [RATES]]

#include "sample.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

struct Option {
  double spot, strike, years, volatility;
  bool is_call;
};

// The normal distribution function, to seven decimals (Abramowitz and Stegun, 26.2.17).
inline double normal_cdf(double x) {
  const double t = 1 / (1 + 0.2316419 * std::abs(x));
  const double series =
      t * (0.31938153 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))));
  const double tail = 0.3989422804014327 * std::exp(-0.5 * x * x) * series;
  return x > 0 ? 1 - tail : tail;
}

inline double price(const Option& option, double rate) {
  const double spread = option.volatility * std::sqrt(option.years);
  const double d1 = (std::log(option.spot / option.strike) + rate * option.years) / spread + 0.5 * spread;
  const double discounted = option.strike * std::exp(-rate * option.years);
  const double call = option.spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
  return option.is_call ? call : call - option.spot + discounted;
}

void price_all(const std::vector<Option>& book, double rate, std::vector<double>& prices) {
#pragma weft
  std::transform(book.begin(), book.end(), prices.begin(),
                 [rate](const Option& option) { return price(option, rate); });
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 1, 20000);
  const int rates = size_argument(argc, argv, 2, 3);
  Random random;
  std::vector<Option> book(n);
  for (Option& option : book)
    option = {random.between(60, 140), random.between(80, 120), random.between(0.1, 3), random.between(0.1, 0.6),
              random.between(0, 1) < 0.5};
  std::vector<std::vector<double>> prices(rates, std::vector<double>(n));

  const Stopwatch stopwatch;
  for (int scenario = 0; scenario < rates; scenario++)
    price_all(book, 0.01 + 0.002 * scenario, prices[scenario]);
  stopwatch.report();

  for (const auto& scenario : prices)
    std::printf("value of the book: %.10g\n", std::accumulate(scenario.begin(), scenario.end(), 0.0));
}
