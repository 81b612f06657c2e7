// Finds edges in the frames of a video: a separable Gaussian blur, Sobel's gradient and a threshold.
// Usage: edges [WIDTH [FRAMES]]
// tolerance: 1e-5

#include "sample.h"

#include <array>
#include <cstdint>
#include <vector>

template <typename Pixel> struct Image {
  Image(int width, int height) : width(width), height(height), pixels(width * height) {}
  Pixel& at(int x, int y) { return pixels[y * width + x]; }
  Pixel at(int x, int y) const { return pixels[y * width + x]; }

  int width, height;
  std::vector<Pixel> pixels;
};
using Grey = Image<std::uint8_t>;

class EdgeDetector {
public:
  EdgeDetector(int width, int height, float threshold)
      : across_(width, height), smooth_(width, height), threshold_(threshold) {}
  void detect(const Grey& frame, Grey& edges);

private:
  static constexpr int radius = 2;
  static constexpr std::array<float, 2 * radius + 1> weights{0.0625F, 0.25F, 0.375F, 0.25F, 0.0625F};
  Image<float> across_, smooth_;
  float threshold_;
};

void EdgeDetector::detect(const Grey& frame, Grey& edges) {
  const int width = frame.width, height = frame.height;
#pragma weft
  {
    for (int y = 0; y < height; y++)
      for (int x = radius; x < width - radius; x++) {
        float sum = 0;
        for (int k = -radius; k <= radius; k++)
          sum += weights[k + radius] * frame.at(x + k, y);
        across_.at(x, y) = sum;
      }
    for (int y = radius; y < height - radius; y++)
      for (int x = radius; x < width - radius; x++) {
        float sum = 0;
        for (int k = -radius; k <= radius; k++)
          sum += weights[k + radius] * across_.at(x, y + k);
        smooth_.at(x, y) = sum;
      }
    for (int y = radius + 1; y < height - radius - 1; y++)
      for (int x = radius + 1; x < width - radius - 1; x++) {
        const auto s = [&](int dx, int dy) { return smooth_.at(x + dx, y + dy); };
        const float gx = s(1, -1) + 2 * s(1, 0) + s(1, 1) - s(-1, -1) - 2 * s(-1, 0) - s(-1, 1);
        const float gy = s(-1, 1) + 2 * s(0, 1) + s(1, 1) - s(-1, -1) - 2 * s(0, -1) - s(1, -1);
        edges.at(x, y) = gx * gx + gy * gy > threshold_ * threshold_ ? 255 : 0;
      }
  }
}

int main(int argc, char** argv) {
  const int width = size_argument(argc, argv, 1, 320, 46340), height = (width * 9 + 15) / 16;
  const int frames = size_argument(argc, argv, 2, 3);
  Random random;
  Grey frame(width, height), edges(width, height);
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++)
      frame.at(x, y) =
          static_cast<std::uint8_t>((x / 23 + y / 17) % 2 * 120 + static_cast<int>(random.between(0, 100)));
  EdgeDetector detector(width, height, 150);

  const Stopwatch stopwatch;
  for (int f = 0; f < frames; f++) {
    frame.pixels[static_cast<int>(random.between(0, width * height))] = 255; // A spark.
    detector.detect(frame, edges);
  }
  stopwatch.report();

  double count = 0, sum_x = 0, sum_y = 0;
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++)
      if (edges.at(x, y) != 0) {
        count++;
        sum_x += x;
        sum_y += y;
      }
  std::printf("share of edge pixels: %.6f\n", count / width / height);
  std::printf("their centre: %.3f %.3f\n", sum_x / count, sum_y / count);
}
