// RUN: rm -rf %t; %weft %s -o %t -- -DCLAUSES 2> %t.err; test $? = 1 && test ! -e %t
// RUN: FileCheck %s --check-prefix=CLAUSE --implicit-check-not=error: < %t.err
// RUN: %weft %s -o %t 2> %t.err; test $? = 1 && test ! -e %t
// RUN: FileCheck %s --check-prefix=PLACE --implicit-check-not=error: < %t.err

// clang-format off
#ifdef CLAUSES
void clauses(int* a) {
// CLAUSE: :[[@LINE+1]]:14: error: {{.*}}'independant'{{.*}}independent
#pragma weft independant
// CLAUSE: :[[@LINE+1]]:14: error: 'exact'
#pragma weft exact(1)
// CLAUSE: :[[@LINE+1]]:14: error: 'private'
#pragma weft private
// CLAUSE: :[[@LINE+1]]:14: error: 'private'
#pragma weft private(3)
// CLAUSE: :[[@LINE+1]]:14: error: 'tile'
#pragma weft tile(0)
// CLAUSE: :[[@LINE+1]]:14: error: 'backend'{{.*}}cuda
#pragma weft backend(gpu)
// CLAUSE: :[[@LINE+1]]:{{.*}} error: expected ')'
#pragma weft tile(8
  for (int i = 0; i < 100; i++) a[i] = 0;
}
#else
// PLACE: :[[@LINE+1]]:{{.*}} error: {{.*}}inside a function
#pragma weft
int global;

void places(int* a) {
// PLACE: :[[@LINE+1]]:{{.*}} error: {{.*}}before a loop
#pragma weft independent
  a[0] = 0;
#pragma weft
  for (int t = 0; t < 9; t++)
// PLACE: :[[@LINE+1]]:{{.*}} error: {{.*}}opens the region
#pragma weft backend(cpu)
    for (int i = 0; i < 100; i++) a[i] += t;
// PLACE: :[[@LINE+1]]:{{.*}} error: {{.*}}no '#pragma scop'
#pragma endscop
// PLACE: :[[@LINE+1]]:{{.*}} error: {{.*}}same block
#pragma scop
  if (a[0]) {
#pragma endscop
  }
// PLACE: :[[@LINE+1]]:{{.*}} error: {{.*}}no '#pragma endscop'
#pragma scop
  a[0] = 0;
// PLACE: :[[@LINE+1]]:{{.*}} error: {{.*}}before a statement
#pragma weft
}
#endif
