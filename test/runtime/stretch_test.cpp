// Hand-written stretches. CMakeLists.txt runs them on each backend, alone and on several ranks.
#include "kernels.h"

#include <algorithm>
#include <array>
#include <gtest/gtest.h>
#include <numeric>
#include <span>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>

namespace weft::test {
namespace {

// Runs a stretch on two one-dimensional arrays, of which it writes the first.
int run_on(const Stretch& stretch, std::span<double> a, std::span<const double> b, Scalars scalars) {
  Entry entry(stretch, {much_work, much_work});
  entry.array("a", a.data(), {}, Access::write).touches({0}, {std::ssize(a) - 1});
  entry.array("b", b.data(), {}, Access::read).touches({0}, {std::ssize(b) - 1});
  return entry.run(&scalars);
}

WEFT_TEST_STRETCH(heat, 10) {
  Array &u = run.array(0), &next = run.array(1);
  const Index n = scalars.n;
  run.distribute_in_blocks(u, 0);
  run.distribute_in_blocks(next, 0);
  for (Index t = 0; t < scalars.p; t++) {
    Step step(run, smooth, {1, n - 1}, much_work);
    step.follow(next, 0);
    step.fetch(u, rows_with_columns({0, n}, 1));
    step.overwrite(next, rows_with_columns({1, n - 1}));
    step.launch(next, u, n, Index{0});
    std::swap(u, next);
  }
}

void check_heat(Index n, Index steps) {
  std::vector<double> u = numbers(n * n), next = numbers(n * n, 1), expected_u = u, expected_next = next;
  const auto original = [&](std::vector<double>& from, std::vector<double>& to) {
    for (Index t = 0; t < steps; t++, from.swap(to))
      for (Index i = 1; i < n - 1; i++)
        for (Index k = i * n + 1; k < i * n + n - 1; k++)
          to[k] = 0.25 * (from[k - n] + from[k + n] + from[k - 1] + from[k + 1]);
  };
  original(expected_u, expected_next);

  ASSERT_TRUE(is_worthwhile(heat, {much_work, much_work}));
  Entry entry(heat, {much_work, much_work});
  for (const auto& [name, vector] : {std::pair{"u", &u}, {"next", &next}}) {
    Operand operand = entry.array(name, vector->data(), {n}, Access::write);
    operand.touches({0, 1}, {n - 1, n - 2});
    operand.is_held_in(vector, sizeof(std::vector<double>));
  }
  Scalars scalars{n, steps};
  const int outcome = entry.run(&scalars);
  ASSERT_EQ(outcome, std::getenv("WEFT_VERIFY") ? WEFT_COMPARE : WEFT_DONE);
  if (outcome == WEFT_COMPARE) {
    original(u, next);
    weft_compare();
  }
  EXPECT_EQ(u, expected_u);
  EXPECT_EQ(next, expected_next);
}

TEST(Heat, SwapsReachTheProgram) { check_heat(30, 11); }

TEST(Heat, HasFewerRowsThanRanks) {
  for (const Index n : {2, 3, 4})
    check_heat(n, 2);
}

TEST(Heat, RunsFromSeveralThreads) {
  const std::jthread other([] { check_heat(40, 50); });
  check_heat(41, 51);
}

// a = b + 2, through a temporary that changes its distribution.
WEFT_TEST_STRETCH(two_transposes, 20) {
  const Index n = scalars.n;
  for (const auto& [to, from] : {std::pair{2, 1}, {0, 2}}) {
    Step step(run, transpose, {0, n}, much_work);
    run.distribute_in_blocks(run.array(to), 1);
    step.follow(run.array(to), 0);
    step.fetch(run.array(from), rows_with_columns({0, n}));
    step.overwrite(run.array(to), [&](Range chunk) { return Box{{0, n}, chunk}; });
    step.launch(run.array(to), run.array(from), n, Index{0});
  }
}

TEST(Stretch, TransposesThroughATemporary) {
  Scalars scalars{37};
  const Index n = scalars.n;
  std::vector<double> a(n * n), b = numbers(n * n);
  Entry entry(two_transposes, {much_work, much_work});
  entry.array("a", a.data(), {n}, Access::write).touches({0, 0}, {n - 1, n - 1});
  entry.array("b", b.data(), {n}, Access::read).touches({0, 0}, {n - 1, n - 1});
  entry.temporary<double>("t", {n}).touches({0, 0}, {n - 1, n - 1});
  ASSERT_EQ(entry.run(&scalars), WEFT_DONE);
  for (double& value : b)
    value += 2;
  EXPECT_EQ(a, b);
}

// Every chunk's box is the whole array. Then a host kernel changes it, and a second round sees that.
WEFT_TEST_STRETCH(scattering, 30) {
  const Array a = run.array(0), b = run.array(1);
  for (const Index round : {1, 2}) {
    Step step(run, scatter, {0, scalars.p / round}, much_work);
    step.modify(a, any_element);
    step.fetch(b, same_elements);
    step.launch(a, b, scalars.n, round);
    Step host(run, first_to_last, {0, 1}, 1);
    host.modify(a, any_element);
    host.launch(a, scalars.n);
  }
}

TEST(Stretch, MergesOverlappingModifications) {
  const Index n = 101, count = 80;
  std::vector<double> a = numbers(n), b = numbers(count, 1), expected = a;
  for (const Index round : {1, 2}) {
    for (Index i = 0; i < count / round; i++)
      expected[i * 7 % n] = b[i] + static_cast<double>(round);
    expected[n - 1] += expected[0];
  }
  ASSERT_EQ(run_on(scattering, a, b, {n, count}), WEFT_DONE);
  EXPECT_EQ(a, expected);
}

WEFT_TEST_STRETCH(bumping, 40) {
  const Array a = run.array(0), b = run.array(1);
  for (Index round = 0; round < scalars.p; round++) {
    Step step(run, bump_even, {0, scalars.n - round % 3}, much_work);
    step.modify(a, [&](Range chunk) { return Box{{2 * chunk.begin, 2 * chunk.end + round % 2}}; });
    step.fetch(b, same_elements);
    step.launch(a, b, Index{0}, Index{0});
  }
}

TEST(Stretch, LeavesAnotherThreadsElementsAlone) {
  const Index n = 2000, rounds = 30;
  std::vector<double> a(2 * n), b(n, 1);
  double passes = 0;
  {
    const std::jthread other([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); passes++)
        for (Index i = 1; i < 2 * n; i += 2)
          *static_cast<volatile double*>(&a[i]) = a[i] + 1;
    });
    ASSERT_EQ(run_on(bumping, a, b, {n, rounds}), WEFT_DONE);
  }
  for (Index i = 0; i < n - 2; i++) {
    ASSERT_EQ(a[2 * i], rounds);
    ASSERT_EQ(a[2 * i + 1], passes);
  }
}

WEFT_TEST_STRETCH(depositing, 50) {
  const Array a = run.array(0), b = run.array(1);
  const Index reach = scalars.p;
  for (int round = 0; round < 2; round++) {
    Step step(run, deposit, {0, scalars.n}, much_work);
    step.accumulate(a, [&](Range chunk) { return Box{{chunk.begin / 2, chunk.end / 2 + reach + 1000}}; });
    step.fetch(b, same_elements);
    step.launch(a, b, Index{0}, reach);
  }
}

TEST(Stretch, AccumulatesAndStoresNothingElse) {
  // The boxes reach into a page that is read-only.
  const Index page = getpagesize(), writable = page / Index{sizeof(double)}, reach = 9, n = 2 * (writable - reach);
  void* pages = mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const std::span a(static_cast<double*>(pages), 2 * writable);
  std::vector<double> expected = numbers(2 * writable), b = numbers(n, 1);
  std::ranges::copy(expected, a.begin());
  ASSERT_EQ(mprotect(&a[writable], page, PROT_READ), 0);
  for (Index i = 0; i < n; i++)
    expected[i / 2 + i % reach] += 2 * b[i];
  ASSERT_EQ(run_on(depositing, a, b, {n, reach}), WEFT_DONE);
  EXPECT_TRUE(std::ranges::equal(a, expected));
  munmap(pages, 2 * page);
}

// The range slides, so a rank's window on a device has to grow.
WEFT_TEST_STRETCH(reversing, 60) {
  const Index n = scalars.n;
  for (const Range rows : {Range{2, 8}, Range{0, scalars.p}}) {
    Step step(run, reverse_rows, rows, much_work);
    step.fetch(run.array(0), rows_with_columns({0, n}));
    step.overwrite(run.array(0), rows_with_columns({0, n}));
    step.launch(run.array(0), Scratch{n * Index{sizeof(double)}}, n);
  }
}

int reverse_each(std::vector<std::vector<double>>& rows, Index n) {
  Scalars scalars{n, std::ssize(rows)};
  Entry entry(reversing, {much_work, much_work});
  const Rows<double> table{reinterpret_cast<const char*>(rows.data()), sizeof(std::vector<double>)};
  entry.rows("rows", table, {0, n}, true, Access::write).touches({0, 0}, {scalars.p - 1, n - 1});
  return entry.run(&scalars);
}

TEST(Stretch, UsesRowsThatLieApartAndScratch) {
  const Index n = 13;
  std::vector<std::vector<double>> rows(50);
  for (Index i = 0; i < 50; i++)
    rows[i] = numbers(n + i % 3, i);
  auto expected = rows;
  for (Index i = 0; i < 50; i++)
    if (i < 2 || i >= 8)
      std::reverse(expected[i].begin(), expected[i].begin() + n);
  ASSERT_EQ(reverse_each(rows, n), WEFT_DONE);
  EXPECT_EQ(rows, expected);
  EXPECT_EQ(reverse_each(rows, n + 1), WEFT_RUN_ORIGINAL);
}

WEFT_TEST_STRETCH(summing, 70) {
  Step step(run, add_up, {-5, scalars.n - 5}, much_work);
  step.fetch(run.array(0), same_elements);
  scalars.p = step.reduce(scalars.span, run.array(0));
}

TEST(Stretch, CombinesPartialsInOrder) {
  for (const Index n : {0, 1, 2, 5000}) {
    const std::vector<double> a = numbers(n + 5);
    Scalars scalars{n};
    double sum = 0;
    Entry entry(summing, {much_work, much_work});
    entry.array("a", a.data() + 5, {}, Access::read).touches({-5}, {n - 6});
    entry.writes("sum", &sum, scalars.span.sum);
    ASSERT_EQ(entry.run(&scalars), WEFT_DONE);
    EXPECT_EQ(sum, std::accumulate(a.begin(), a.begin() + n, 0.0));
    EXPECT_EQ(scalars.p, n > 0);
    EXPECT_TRUE(n == 0 || (scalars.span.first == -5 && scalars.span.last == n - 6));
  }
}

WEFT_TEST_STRETCH(rotating, 80) {
  std::swap(run.array(0), run.array(1));
  std::swap(run.array(1), run.array(2));
  scalars.p = run.on_device();
}

TEST(Stretch, RotatesThreeHolders) {
  double values[3] = {};
  std::array pointers{values, values + 1, values + 2};
  Entry entry(rotating, {much_work, much_work});
  for (double*& pointer : pointers)
    entry.array("a", pointer, {}, Access::write).is_held_in(static_cast<void*>(&pointer), sizeof pointer);
  Scalars scalars;
  ASSERT_EQ(entry.run(&scalars), WEFT_DONE);
  EXPECT_EQ(pointers, (std::array{values + 1, values + 2, values}));
}

TEST(Guard, KeepsElementsThatMightNotExistOnTheCpu) {
  double values[4] = {};
  Entry entry(rotating, {much_work, much_work});
  for (double& value : values)
    entry.array("a", &value, {}, Access::read).may_touch({0}, {1000});
  Scalars scalars{0, 1};
  ASSERT_EQ(entry.run(&scalars), WEFT_DONE);
  EXPECT_EQ(scalars.p, 0);
}

TEST(Guard, RefusesOnlyWhatIsWrittenAndOverlaps) {
  std::vector<double> memory(30);
  const std::span all(memory);
  EXPECT_EQ(run_on(bumping, all.first(20), all.subspan(20), {10, 1}), WEFT_DONE);
  EXPECT_EQ(run_on(bumping, all.first(20), all.subspan(19, 10), {10, 1}), WEFT_RUN_ORIGINAL);

  const auto outcome = [&](auto describe) {
    Scalars scalars;
    Entry entry(bumping, {much_work, much_work});
    Operand a = entry.array("a", memory.data(), {}, Access::write);
    a.touches({0}, {9});
    entry.array("b", &memory[20], {}, Access::read).touches({0}, {9});
    describe(entry, a, scalars.span.sum);
    return entry.run(&scalars);
  };
  EXPECT_EQ(outcome([&](Entry& entry, Operand&, double&) { entry.reads("x", &memory[9], 8); }), WEFT_RUN_ORIGINAL);
  EXPECT_EQ(outcome([&](Entry& entry, Operand&, double&) { entry.reads("x", &memory[20], 8); }), WEFT_DONE);
  EXPECT_EQ(outcome([&](Entry& entry, Operand&, double& x) { entry.writes("x", &memory[20], x); }), WEFT_RUN_ORIGINAL);
  EXPECT_EQ(outcome([&](Entry&, Operand& a, double&) { a.touches({0}, {1L << 61}); }), WEFT_RUN_ORIGINAL);
  EXPECT_EQ(outcome([&](Entry&, Operand& a, double&) { a.may_touch_anything(); }), WEFT_RUN_ORIGINAL);
  for (const Index size : {20, 21})
    EXPECT_EQ(outcome([&](Entry&, Operand& a, double&) {
                a.may_touch_anything();
                a.lies_within(memory.data(), &memory[size]);
              }),
              size == 20 ? WEFT_DONE : WEFT_RUN_ORIGINAL);
}

// Each of the tests below ends the program. expect.cmake checks how.
WEFT_TEST_STRETCH(failing, 90) {
  // With p, only the last rank has a chunk.
  Step step(run, scalars.p ? misnamed : wrong, {0, scalars.n}, much_work);
  step.follow(run.array(0), scalars.p);
  step.overwrite(run.array(0), rows_with_columns({2, 3}));
  step.launch(run.array(0), run.array(0), scalars.n, Index{0});
}

int run_failing(std::vector<double>& a, Scalars scalars) {
  Entry entry(failing, {much_work, much_work});
  entry.array("a", a.data(), {scalars.n}, Access::write).touches({0, 2}, {scalars.n - 1, 2});
  return entry.run(&scalars);
}

TEST(Fatal, Difference) {
  std::vector<double> a(64);
  ASSERT_EQ(run_failing(a, {8}), WEFT_COMPARE);
  for (Index i = 0; i < 8; i++)
    a[i * 8 + 2] = 1 + 1e-12;
  weft_compare();
}

TEST(Fatal, MissingKernel) {
  std::vector<double> a(64);
  run_failing(a, {8, 100});
}

TEST(Fatal, HugeTemporary) {
  Scalars scalars;
  Entry entry(failing, {much_work, much_work});
  entry.temporary<double>("t", {}).touches({0}, {(1L << 56) - 1});
  entry.run(&scalars);
}

} // namespace
} // namespace weft::test
