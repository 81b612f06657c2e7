// Fits a logistic regression by gradient descent, with a ridge penalty.
// Usage: logistic [EXAMPLES [FEATURES [EPOCHS]]]

#include "sample.h"

#include <cmath>
#include <cstddef>
#include <numeric>
#include <vector>

struct Examples {
  std::size_t count, features;
  std::vector<double> x; // A row for each example.
  std::vector<int> label;
};

struct Model {
  void fit(const Examples& data, int epochs);

  std::vector<double> weights;
  double intercept = 0, loss = 0;
  double rate = 0.5, ridge = 1e-3;
};

inline double sigmoid(double z) { return 1 / (1 + std::exp(-z)); }

void Model::fit(const Examples& data, int epochs) {
  const std::size_t n = data.count, m = data.features;
  std::vector<double> gradient(m);
#pragma weft
  for (int epoch = 0; epoch < epochs; epoch++) {
    for (double& slope : gradient)
      slope = 0;
    double total_error = 0, surprise = 0;
    for (std::size_t i = 0; i < n; i++) {
      double z = intercept;
      for (std::size_t j = 0; j < m; j++)
        z += weights[j] * data.x[i * m + j];
      const double p = sigmoid(z), error = p - data.label[i];
      surprise -= std::log(data.label[i] == 1 ? p : 1 - p);
      total_error += error;
      for (std::size_t j = 0; j < m; j++)
        gradient[j] += error * data.x[i * m + j];
    }
    for (std::size_t j = 0; j < m; j++)
      weights[j] -= rate * (gradient[j] / n + ridge * weights[j]);
    intercept -= rate * total_error / n;
    loss = surprise / n;
  }
}

int main(int argc, char** argv) {
  const std::size_t count = size_argument(argc, argv, 1, 4000);
  const std::size_t features = size_argument(argc, argv, 2, 20);
  const int epochs = size_argument(argc, argv, 3, 10);
  Examples data{count, features, std::vector<double>(count * features), {}};
  std::vector<double> truth(features);
  Random random;
  random.fill(data.x, -1, 1);
  random.fill(truth, -1, 1);
  for (std::size_t i = 0; i < count; i++) {
    const double chance = sigmoid(std::inner_product(truth.begin(), truth.end(), &data.x[i * features], 0.5));
    data.label.push_back(random.between(0, 1) < chance ? 1 : 0);
  }
  Model model{std::vector<double>(features)};

  const Stopwatch stopwatch;
  model.fit(data, epochs);
  stopwatch.report();

  std::printf("loss: %.10g\n", model.loss);
  std::printf("intercept: %.10g\n", model.intercept);
  std::printf("weights . truth: %.10g\n", std::inner_product(truth.begin(), truth.end(), model.weights.begin(), 0.0));
}
