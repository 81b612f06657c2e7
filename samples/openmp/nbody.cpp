// scripts/bench puts this in place of the function of the same name in ../nbody.cpp.

void advance(Vector& x, Vector& y, Vector& z, Vector& vx, Vector& vy, Vector& vz, const Vector& m, int n, int steps) {
#pragma omp parallel
  for (int t = 0; t < steps; t++) {
#pragma omp for schedule(static)
    for (int i = 0; i < n; i++) {
      double ax = 0, ay = 0, az = 0;
      for (int j = 0; j < n; j++) {
        const double dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
        const double r2 = dx * dx + dy * dy + dz * dz + softening;
        const double pull = m[j] / (r2 * std::sqrt(r2));
        ax += pull * dx;
        ay += pull * dy;
        az += pull * dz;
      }
      vx[i] += dt * ax;
      vy[i] += dt * ay;
      vz[i] += dt * az;
    }
#pragma omp for simd schedule(static)
    for (int i = 0; i < n; i++) {
      x[i] += dt * vx[i];
      y[i] += dt * vy[i];
      z[i] += dt * vz[i];
    }
  }
}
