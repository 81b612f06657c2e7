// RUN: %weft --print-after=schedule %s | FileCheck %s

// CHECK-LABEL: // in_a_scalar,
// CHECK-COUNT-2: // kernel{{.*}}scan
void in_a_scalar(int n, const int* a, int* b, int sum) {
#pragma weft
  for (int i = 0; i < n; i++) {
    b[i] = sum;
    sum += a[i];
  }
}

// CHECK-LABEL: // in_the_array,
// CHECK-COUNT-2: // kernel{{.*}}scan
void in_the_array(int n, double* a) {
#pragma weft
  for (int i = 1; i < n; i++)
    a[i] += a[i - 1];
}

// CHECK-LABEL: // running_maximum,
// CHECK-COUNT-2: // kernel{{.*}}scan
void running_maximum(int n, const int* a, int* b, int peak) {
#pragma weft
  for (int i = 0; i < n; i++)
    b[i] = peak = a[i] > peak ? a[i] : peak;
}

// CHECK-LABEL: // compaction,
// CHECK: // kernel{{.*}}compaction
int compaction(int n, const int* a, int* kept, int count) {
#pragma weft
  for (int i = 0; i < n; i++)
    if (a[i] > 0)
      kept[count++] = a[i];
  return count;
}

// One block would overwrite what another has yet to read.
// CHECK-LABEL: // compaction_in_place,
// CHECK-NOT: // kernel
int compaction_in_place(int n, int* a, int count) {
#pragma weft
  for (int i = 0; i < n; i++)
    if (a[i] > 0)
      a[count++] = a[i];
  return count;
}

// The step is not associative.
// CHECK-LABEL: // squared,
// CHECK-NOT: // kernel
void squared(int n, double* a) {
#pragma weft
  for (int i = 1; i < n; i++)
    a[i] += a[i - 1] * a[i - 1];
}

// The terms depend on what the scan stores.
// CHECK-LABEL: // feeds_itself,
// CHECK-NOT: // kernel
void feeds_itself(int n, int* a, int sum) {
#pragma weft
  for (int i = 0; i < n; i++) {
    sum += a[i];
    a[i + 2] = sum;
  }
}
