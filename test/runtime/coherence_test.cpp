// Runs random steps on simulated ranks. Each cell holds the number of the step that wrote it.
#include "core/coherence.h"
#include "random_boxes.h"

#include <array>
#include <gtest/gtest.h>

namespace weft::test {
namespace {

using Cells = std::array<int, side * side>;
constexpr int garbage = -1;

template <class Visit> void for_each_cell(const Region& region, Visit visit) {
  const Bitmap bitmap = bitmap_of(region);
  for (Index cell = 0; cell < side * side; cell++)
    if (bitmap[cell])
      visit(cell);
}

class Simulation {
public:
  const Region whole{Box{{0, side}, {0, side}}};

  explicit Simulation(int count) {
    for (int rank = 0; rank < count; rank++) {
      ranks_.push_back({Coherence(rank, count, whole, false), {}, {}});
      ranks_.back().host.fill(rank == 0 ? 0 : garbage);
      ranks_.back().device.fill(garbage);
    }
  }

  // Returns the number of cells that moved.
  Index step(const Footprints& footprints) {
    std::vector<Transfers> plans;
    plans.reserve(ranks_.size());
    for (Rank& rank : ranks_)
      plans.push_back(rank.table.prepare(footprints));
    const Index moved = transfer(plans);
    check_inputs(footprints, plans[0].contested);
    write(footprints, plans[0].contested);
    for (Rank& rank : ranks_)
      rank.table.commit(footprints, plans[0].contested);
    return moved;
  }

private:
  struct Rank {
    Coherence table;
    Cells host, device;

    Cells& at(Place place) { return place == Place::host ? host : device; }
  };

  Index transfer(const std::vector<Transfers>& plans) {
    Index moved = 0;
    const auto copy = [&](const Region& region, const Cells& from, Cells& to) {
      for_each_cell(region, [&](Index cell) {
        EXPECT_EQ(from[cell], latest_[cell]) << "a stale cell moves";
        to[cell] = from[cell];
        moved++;
      });
    };
    for_each_cell(plans[0].snapshot, [&](Index cell) { EXPECT_EQ(ranks_[0].host[cell], latest_[cell]); });
    for (std::size_t rank = 0; rank < ranks_.size(); rank++)
      copy(plans[rank].download, ranks_[rank].device, ranks_[rank].host);
    for (std::size_t from = 0; from < ranks_.size(); from++) {
      for (std::size_t to = 0; to < ranks_.size(); to++) {
        EXPECT_TRUE(plans[from].send[to] == plans[to].receive[from]);
        copy(plans[from].send[to], ranks_[from].host, ranks_[to].host);
      }
    }
    for (std::size_t rank = 0; rank < ranks_.size(); rank++)
      copy(plans[rank].upload, ranks_[rank].host, ranks_[rank].device);
    return moved;
  }

  void check_inputs(const Footprints& footprints, const Region& contested) {
    for_each_cell(contested, [&](Index cell) { EXPECT_EQ(ranks_[0].host[cell], latest_[cell]); });
    for (std::size_t rank = 0; rank < ranks_.size(); rank++) {
      const Uses& uses = footprints.by_rank[rank];
      const Region inputs = footprints.accumulates ? uses.modify - contested : uses.read | uses.modify;
      for_each_cell(inputs, [&](Index cell) { EXPECT_EQ(ranks_[rank].at(footprints.place)[cell], latest_[cell]); });
    }
  }

  void write(const Footprints& footprints, const Region& contested) {
    steps_++;
    Bitmap once, twice;
    for (std::size_t rank = 0; rank < ranks_.size(); rank++) {
      const Region written = footprints.by_rank[rank].overwrite | footprints.by_rank[rank].modify;
      twice |= once & bitmap_of(written);
      once |= bitmap_of(written);
      for_each_cell(written, [&](Index cell) {
        latest_[cell] = steps_;
        ranks_[rank].at(footprints.place)[cell] = bitmap_of(contested)[cell] ? garbage : steps_;
      });
    }
    EXPECT_EQ(bitmap_of(contested), twice);
    for_each_cell(contested, [&](Index cell) { ranks_[0].host[cell] = steps_; });
  }

  std::vector<Rank> ranks_;
  Cells latest_{};
  int steps_ = 0;
};

Footprints random_step(std::mt19937& random, int ranks) {
  Footprints step{std::vector<Uses>(ranks), random() % 2 == 0 ? Place::host : Place::device, random() % 5 == 0};
  const auto sometimes = [&] { return random() % 3 == 0 ? Region(random_box(random, 2)) : Region(); };
  for (Uses& uses : step.by_rank)
    uses = step.accumulates ? Uses{{}, {}, sometimes()} : Uses{sometimes() | sometimes(), sometimes(), sometimes()};
  return step;
}

TEST(Coherence, RanksAgreeOnMessagesAndNeverReadStaleCells) {
  for (unsigned seed = 0; seed < 150 && !HasFailure(); seed++) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const int ranks = 1 + static_cast<int>(seed % 5);
    Simulation simulation(ranks);
    for (int step = 0; step < 25; step++)
      simulation.step(random_step(random, ranks));
    Footprints gather{std::vector<Uses>(ranks)};
    gather.by_rank[0].read = simulation.whole;
    simulation.step(gather);
    EXPECT_EQ(simulation.step(gather), 0);
  }
}

TEST(Coherence, AStencilStepMovesOnlyHalos) {
  constexpr int ranks = 3;
  Simulation simulation(ranks);
  Footprints write{std::vector<Uses>(ranks)}, read = write;
  for (int rank = 0; rank < ranks; rank++) {
    const Range rows = part_of({0, side}, rank, ranks);
    write.by_rank[rank].overwrite = Region(Box{rows, {0, side}});
    read.by_rank[rank].read = Region(Box{{rows.begin - 1, rows.end + 1}, {0, side}}) & simulation.whole;
  }
  for (int step = 0; step < 3; step++) {
    EXPECT_EQ(simulation.step(write), 0);
    EXPECT_EQ(simulation.step(read), 2 * (ranks - 1) * side);
  }
}

TEST(Coherence, ABoxThatIsModifiedElsewhereIsSentAgainFromItsTwin) {
  const Region span(Box{{0, 8}}), half(Box{{0, 4}});
  Coherence table(0, 1, span, false);
  const Footprints read{{{span, {}, {}}}, Place::device}, modify{{{{}, {}, half}}, Place::device};
  EXPECT_TRUE(table.prepare(read).upload == span);
  const Transfers first = table.prepare(modify);
  EXPECT_TRUE(first.snapshot == half && first.upload == half);
  table.commit(modify, {});
  const Transfers second = table.prepare(modify);
  EXPECT_TRUE(second.snapshot.empty() && second.upload.empty());
}

} // namespace
} // namespace weft::test
