void fill(int n, double* a) {
#pragma weft
  for (int i = 0; i < n; i++)
    a[i] = 1;
}
