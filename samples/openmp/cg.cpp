// scripts/bench puts this in place of the function of the same name in ../cg.cpp.

void solve(const Indices& start, const Indices& column, const Vector& value, const Vector& b, Vector& x, int limit) {
  const int n = static_cast<int>(b.size());
  Vector r = b, p = b, q(n);
  double rr = std::inner_product(r.begin(), r.end(), r.begin(), 0.0);
  const double enough = 1e-24 * rr;
  for (int iteration = 0; iteration < limit && rr > enough; iteration++) {
    double pq = 0;
#pragma omp parallel for schedule(static) reduction(+ : pq)
    for (int i = 0; i < n; i++) {
      double sum = 0;
      for (int k = start[i]; k < start[i + 1]; k++)
        sum += value[k] * p[column[k]];
      q[i] = sum;
      pq += p[i] * sum;
    }
    const double alpha = rr / pq;
    double next_rr = 0;
#pragma omp parallel for simd schedule(static) reduction(+ : next_rr)
    for (int i = 0; i < n; i++) {
      x[i] += alpha * p[i];
      r[i] -= alpha * q[i];
      next_rr += r[i] * r[i];
    }
    const double beta = next_rr / rr;
#pragma omp parallel for simd schedule(static)
    for (int i = 0; i < n; i++)
      p[i] = r[i] + beta * p[i];
    rr = next_rr;
  }
}
