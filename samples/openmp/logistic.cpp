// scripts/bench puts this in place of the function of the same name in ../logistic.cpp.

void Model::fit(const Examples& data, int epochs) {
  const std::size_t n = data.count, m = data.features;
  std::vector<double> gradient(m);
  for (int epoch = 0; epoch < epochs; epoch++) {
    for (double& slope : gradient)
      slope = 0;
    double total_error = 0, surprise = 0;
    double* slopes = gradient.data();
#pragma omp parallel for schedule(static) reduction(+ : total_error, surprise, slopes[ : m])
    for (std::size_t i = 0; i < n; i++) {
      double z = intercept;
      for (std::size_t j = 0; j < m; j++)
        z += weights[j] * data.x[i * m + j];
      const double p = sigmoid(z), error = p - data.label[i];
      surprise -= std::log(data.label[i] == 1 ? p : 1 - p);
      total_error += error;
      for (std::size_t j = 0; j < m; j++)
        slopes[j] += error * data.x[i * m + j];
    }
    for (std::size_t j = 0; j < m; j++)
      weights[j] -= rate * (gradient[j] / n + ridge * weights[j]);
    intercept -= rate * total_error / n;
    loss = surprise / n;
  }
}
