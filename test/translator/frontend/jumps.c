// Jumps become structured control flow, and only those that leave the marked loop keep it sequential.
// RUN: %weft --print-after=schedule %s 2> %t.err | FileCheck %s
// RUN: FileCheck %s --check-prefix=WARN --implicit-check-not=warning: < %t.err

// CHECK-LABEL: // skips,
// CHECK: // kernel
// CHECK: if (a[i] >= 0)
// CHECK-NEXT: a[i] = 1;
void skips(int n, int* a) {
#pragma weft
  for (int i = 0; i < n; i++) {
    if (a[i] < 0)
      continue;
    a[i] = 1;
  }
}

// CHECK-LABEL: // falls_through,
// CHECK: // kernel
// CHECK: if ({{.*}} == 1) {
// CHECK-NEXT: b[i] += 10;
// CHECK: if ({{.*}} == 1 || {{.*}} == 2) {
// CHECK-NEXT: b[i] += 20;
// CHECK: b[i] = 0;
void falls_through(int n, const int* a, int* b) {
#pragma weft
  for (int i = 0; i < n; i++)
    switch (a[i]) {
    case 1: b[i] += 10;
    case 2: b[i] += 20; break;
    default: b[i] = 0;
    }
}

// CHECK-LABEL: // inner_break,
// CHECK: // kernel
// CHECK-NEXT: for (Index i =
// CHECK: for (Index j = 0; j < n && !
void inner_break(int n, const int* a, int* b) {
#pragma weft
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      if (a[j] == i)
        break;
      b[i]++;
    }
}

// CHECK-LABEL: // outer_break,
// CHECK-NOT: // kernel
void outer_break(int n, int* a) {
#pragma weft
  for (int i = 0; i < n; i++) {
    // WARN: warning: {{.*}}stop early
    if (a[i] < 0)
      break;
    a[i] = 1;
  }
}
