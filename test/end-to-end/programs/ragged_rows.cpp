// Rows of different lengths: vectors of vectors, tables of pointers, and such members of structs.
#include "include/digest.h"

#include <vector>

constexpr int size = 83;
using Graph = std::vector<std::vector<int>>;

static void neighbours(const Graph& adjacency, const double* rank, double* next) {
#pragma weft
  for (size_t u = 0; u < adjacency.size(); u++) {
    next[u] = adjacency[u].empty() ? -1 : adjacency[u].back();
    for (const int v : adjacency[u])
      next[u] += rank[v] * adjacency[v].size();
  }
  DIGEST("neighbours", next, adjacency.size());
#pragma weft
  for (size_t u = 0; u < adjacency.size(); u++)
    for (const int v : adjacency[u])
      for (const int w : adjacency[v])
        next[u] += w == (int)u;
  DIGEST("two steps", next, adjacency.size());
}

// The two may be one, and `marks` may be one of the rows.
static void relabel(const Graph& from, Graph& to, int* marks) {
#pragma weft
  for (size_t u = 1; u < to.size(); u++) {
    for (size_t k = 0; k < to[u].size(); k++)
      to[u][k] = (to[u][k] + (from[u - 1].empty() ? 1 : from[u - 1][0])) % size;
    if (u < 3)
      marks[u] = (marks[u] + 1) % size;
  }
  for (const std::vector<int>& row : to)
    DIGEST("relabelled", row, row.size());
}

struct Sparse {
  int rows;
  int* lengths;
  double** values;
  int** columns;
};

static void multiply(const Sparse* a, const double* x, double* y) {
#pragma weft
  for (int i = 0; i < a->rows; i++) {
    double sum = 0;
    for (int j = 0; j < a->lengths[i]; j++)
      sum += a->values[i][j] * x[a->columns[i][j]];
    y[i] = sum;
  }
  DIGEST("product", y, a->rows);
}

static void scale(Sparse* a) {
#pragma weft
  for (int i = 0; i < a->rows; i++)
    for (int j = 0; j < a->lengths[i]; j++)
      a->values[i][j] = 2 * a->values[i][j] + i;
  for (int i = 0; i < a->rows; i += 7)
    DIGEST("scaled", a->values[i], a->lengths[i]);
}

static void sparse(Graph& graph, const double* x, double* y) {
  std::vector<std::vector<double>> entries(size);
  std::vector<int> lengths;
  std::vector<double*> values;
  std::vector<int*> columns;
  for (int i = 0; i < size; i++) {
    entries[i].assign(graph[i].size(), i % 5);
    lengths.push_back(graph[i].size());
    values.push_back(entries[i].data()); // Null for an empty row.
    columns.push_back(graph[i].data());
  }
  Sparse a{size, lengths.data(), values.data(), columns.data()};
  multiply(&a, x, y);
  scale(&a);
  values[size - 1] = y; // A row that the product writes.
  multiply(&a, x, y);
  values[0] = y + 1; // Two rows that overlap.
  scale(&a);
}

struct Cell {
  double value;
  std::vector<int> neighbours;
  int weight_count;
  const double* weights;
  std::vector<float> history;
};

static void members(std::vector<Cell>& cells) {
#pragma weft
  for (Cell& cell : cells) {
    for (const int other : cell.neighbours)
      cell.value += other;
    for (int k = 0; k < cell.weight_count; k++)
      cell.value += cell.weights[k];
    for (float& past : cell.history)
      past += cell.value;
  }
  for (int k = 0; k < size; k += 9) {
    printf("%g ", cells[k].value);
    DIGEST("history", cells[k].history, cells[k].history.size());
  }
}

static void triangle() {
  static std::vector<long> rows[size];
  for (int i = 0; i < size; i++)
    rows[i].resize(i + 1);
#pragma weft
  for (int i = 0; i < size; i++)
    for (int j = 0; j <= i; j++)
      rows[i][j] = i * j + 1;
  DIGEST("triangle", rows[size / 2], size / 2 + 1);
}

int main() {
  Graph graph(size);
  std::vector<double> in(size), out(size);
  std::vector<Cell> cells(size);
  for (int u = 0; u < size; u++) {
    in[u] = scrambled(u);
    for (int k = 0; k < (u % (size - 1) == 0 ? 9 : scrambled(u) % 6); k++)
      graph[u].push_back(scrambled(9 * u + k) % size);
    cells[u] = {1, graph[u], u % 4, u % 4 ? &in[u - u % 4] : nullptr, std::vector<float>(u % 5)};
  }
  neighbours(graph, in.data(), out.data());
  neighbours(Graph(5), in.data(), out.data());
  neighbours({}, in.data(), out.data());
  Graph other = graph;
  int marks[3] = {};
  relabel(graph, other, marks);
  relabel(other, other, marks);
  relabel(graph, other, other.back().data());
  relabel(graph, other, graph[0].data());
  sparse(graph, in.data(), out.data());
  members(cells);
  triangle();
}
