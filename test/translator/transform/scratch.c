// RUN: %weft --print-after=schedule %s | FileCheck %s

// The last iteration runs on the program's own array, which so ends as it would.
// CHECK-LABEL: // filled_first,
// CHECK: // kernel{{.*}}scratch
// CHECK-NEXT: for (Index i = 0; i < {{.*}}n - 1;
// CHECK: buffer[k] = a[{{.*}}n - 1
void filled_first(int n, int m, const double* a, double* b, double* buffer) {
#pragma weft
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < m; k++)
      buffer[k] = a[i + k];
    for (int k = 0; k < m; k++)
      b[i] += buffer[k] * buffer[m - 1 - k];
  }
}

// An element may be left from an earlier iteration.
// CHECK-LABEL: // filled_in_part,
// CHECK-NOT: scratch
void filled_in_part(int n, int m, const double* a, double* b, double* buffer) {
#pragma weft
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < m; k++)
      if (a[i + k] > 0)
        buffer[k] = a[i + k];
    for (int k = 0; k < m; k++)
      b[i] += buffer[k] * buffer[m - 1 - k];
  }
}

// CHECK-LABEL: // promised,
// CHECK: // kernel{{.*}}scratch
void promised(int n, int m, const double* a, double* b, double* buffer) {
#pragma weft private(buffer[0 : m])
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < m; k++)
      if (a[i + k] > 0)
        buffer[k] = a[i + k];
    for (int k = 0; k < m; k++)
      b[i] += buffer[k] * buffer[m - 1 - k];
  }
}

// The last iteration is the shortest, so earlier ones leave elements behind.
// CHECK-LABEL: // shrinking,
// CHECK-NOT: scratch
void shrinking(int n, const double* a, double* b, double* buffer) {
#pragma weft
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < n - i; k++)
      buffer[k] = a[i + k];
    for (int k = 0; k < n - i; k++)
      b[i] += buffer[k] * buffer[n - i - 1 - k];
  }
}

// CHECK-LABEL: // sized_by_its_section,
// CHECK: // kernel{{.*}}scratch
// CHECK: int marks_2[max({{.*}}marks_size, 1)];
void sized_by_its_section(int n, int m, const int* a, int* b, int* marks) {
#pragma weft private(marks[0 : 2 * m])
  for (int i = 0; i < n; i++) {
    marks[a[i]] = i;
    marks[a[i + 1]] = 1;
    b[i] = marks[a[i]];
  }
}

// When the region starts, `m` does not have its value yet.
// CHECK-LABEL: // section_grows,
// CHECK-NOT: scratch
void section_grows(int n, int m, const int* a, int* b, int* marks) {
#pragma weft
  {
    m += a[0];
#pragma weft private(marks[0 : m])
    for (int i = 0; i < n; i++) {
      marks[a[i]] = i;
      marks[a[i + 1]] = 1;
      b[i] = marks[a[i]];
    }
  }
}
