// scripts/bench puts this in place of the function of the same name in ../convolution.cpp.

void forward(const Tensor& input, const Tensor& filters, const std::vector<float>& bias, Tensor& output) {
#pragma omp parallel for collapse(2) schedule(static)
  for (int n = 0; n < output.count; n++)
    for (int f = 0; f < output.channels; f++)
      for (int y = 0; y < output.rows; y++)
#pragma omp simd
        for (int x = 0; x < output.columns; x++) {
          float sum = bias[f];
          for (int c = 0; c < input.channels; c++)
            for (int dy = 0; dy < window; dy++)
              for (int dx = 0; dx < window; dx++)
                sum += filters(f, c, dy, dx) * input(n, c, y + dy, x + dx);
          output(n, f, y, x) = std::max(sum, 0.0F);
        }
}
