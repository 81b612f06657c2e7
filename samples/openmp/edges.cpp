// scripts/bench puts this in place of the function of the same name in ../edges.cpp.

void EdgeDetector::detect(const Grey& frame, Grey& edges) {
  const int width = frame.width, height = frame.height;
#pragma omp parallel
  {
#pragma omp for schedule(static)
    for (int y = 0; y < height; y++)
      for (int x = radius; x < width - radius; x++) {
        float sum = 0;
        for (int k = -radius; k <= radius; k++)
          sum += weights[k + radius] * frame.at(x + k, y);
        across_.at(x, y) = sum;
      }
#pragma omp for schedule(static)
    for (int y = radius; y < height - radius; y++)
      for (int x = radius; x < width - radius; x++) {
        float sum = 0;
        for (int k = -radius; k <= radius; k++)
          sum += weights[k + radius] * across_.at(x, y + k);
        smooth_.at(x, y) = sum;
      }
#pragma omp for schedule(static)
    for (int y = radius + 1; y < height - radius - 1; y++)
      for (int x = radius + 1; x < width - radius - 1; x++) {
        const auto s = [&](int dx, int dy) { return smooth_.at(x + dx, y + dy); };
        const float gx = s(1, -1) + 2 * s(1, 0) + s(1, 1) - s(-1, -1) - 2 * s(-1, 0) - s(-1, 1);
        const float gy = s(-1, 1) + 2 * s(0, 1) + s(1, 1) - s(-1, -1) - 2 * s(0, -1) - s(1, -1);
        edges.at(x, y) = gx * gx + gy * gy > threshold_ * threshold_ ? 255 : 0;
      }
  }
}
