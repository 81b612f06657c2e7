#pragma once

#define FACTOR 3

void scale(double* a, int n);
