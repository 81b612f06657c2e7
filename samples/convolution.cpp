// A layer of a convolutional network: 3 x 3 filters over many channels, a bias and a rectifier, on a batch of images.
// Usage: convolution [CHANNELS [PIXELS_PER_SIDE [IMAGES]]]
// tolerance: 1e-4

#include "sample.h"

#include <algorithm>
#include <cmath>
#include <vector>

struct Tensor {
  Tensor(int count, int channels, int rows, int columns)
      : count(count), channels(channels), rows(rows), columns(columns), data(count * channels * rows * columns) {}
  float& operator()(int n, int c, int y, int x) { return data[((n * channels + c) * rows + y) * columns + x]; }
  float operator()(int n, int c, int y, int x) const { return data[((n * channels + c) * rows + y) * columns + x]; }

  int count, channels, rows, columns;
  std::vector<float> data;
};

constexpr int window = 3;

void forward(const Tensor& input, const Tensor& filters, const std::vector<float>& bias, Tensor& output) {
#pragma weft
  for (int n = 0; n < output.count; n++)
    for (int f = 0; f < output.channels; f++)
      for (int y = 0; y < output.rows; y++)
        for (int x = 0; x < output.columns; x++) {
          float sum = bias[f];
          for (int c = 0; c < input.channels; c++)
            for (int dy = 0; dy < window; dy++)
              for (int dx = 0; dx < window; dx++)
                sum += filters(f, c, dy, dx) * input(n, c, y + dy, x + dx);
          output(n, f, y, x) = std::max(sum, 0.0F);
        }
}

int main(int argc, char** argv) {
  const int channels = size_argument(argc, argv, 1, 12, 512);
  const int side = size_argument(argc, argv, 2, 20, 250);
  const int images = size_argument(argc, argv, 3, 4, 64);
  Tensor input(images, channels, side + window - 1, side + window - 1), output(images, channels, side, side);
  Tensor filters(channels, channels, window, window);
  std::vector<float> bias(channels);
  Random random;
  random.fill(input.data, 0, 1);
  random.fill(filters.data, -0.1, 0.1);
  random.fill(bias, 0, 0.5);

  const Stopwatch stopwatch;
  forward(input, filters, bias, output);
  stopwatch.report();

  double sum = 0, squares = 0, position = 0, moment = 0;
  for (const double activation : output.data) {
    sum += activation;
    squares += activation * activation;
    moment += std::fmod(position++, 101) * activation;
  }
  std::printf("mean activation: %.6e\n", sum / position);
  std::printf("root mean square: %.6e\n", std::sqrt(squares / position));
  std::printf("checksum: %.6e\n", moment);
}
