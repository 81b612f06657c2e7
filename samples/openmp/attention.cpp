// scripts/bench puts this in place of the function of the same name in ../attention.cpp.

void attend(const Shape& shape, const Activations& q, const Activations& k, const Activations& v, Activations& out) {
  const float scale = 1 / std::sqrt(static_cast<float>(shape.width));
  std::vector<float> scores(shape.tokens);
#pragma omp parallel for collapse(2) schedule(static) firstprivate(scores)
  for (int h = 0; h < shape.heads; h++)
    for (int i = 0; i < shape.tokens; i++) {
      float largest = -std::numeric_limits<float>::max();
      for (int j = 0; j < shape.tokens; j++) {
        float dot = 0;
        for (int d = 0; d < shape.width; d++)
          dot += q[shape.row(h, i) + d] * k[shape.row(h, j) + d];
        scores[j] = scale * dot;
        largest = std::max(largest, scores[j]);
      }
      float total = 0;
      for (int j = 0; j < shape.tokens; j++) {
        scores[j] = std::exp(scores[j] - largest);
        total += scores[j];
      }
      float* result = &out[shape.row(h, i)];
      for (int d = 0; d < shape.width; d++)
        result[d] = 0;
      for (int j = 0; j < shape.tokens; j++) {
        const float weight = scores[j] / total;
        for (int d = 0; d < shape.width; d++)
          result[d] += weight * v[shape.row(h, j) + d];
      }
    }
}
