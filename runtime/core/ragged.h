// The parts that a call uses of rows that differ in length.
#pragma once

#include "core/elements.h"
#include "core/storage.h"

#include <optional>

namespace weft {

class Ragged {
public:
  struct Table {
    const char* start; // The pointer to row 0.
    Index stride;
    Index element_size;
    bool of_vectors; // Rows then never overlap one another.
    bool in_records; // The call may store into the bytes between the pointers.
    bool written;
  };
  // Hulls of everything that is used.
  struct Extent {
    Range rows, columns, addresses;
    Index elements = 0;
    bool has_null_row = false;
  };

  // It keeps its memory from call to call. Unless it `lists_uses`, it knows only their hull, and cannot be padded.
  void reset(const Table& table, bool lists_uses);
  void use_whole_vectors(Range rows);
  // Threads may note uses at once, each in a part of its own.
  void make_parts(int count);
  void use(int part, Index row, Range columns);
  // Call this once all uses are known.
  const Extent& settle();

  [[nodiscard]] const Table& table() const { return table_; }
  [[nodiscard]] Extent extent() const { return extent_.value_or(Extent{}); }
  [[nodiscard]] bool knows_each_row() const { return lists_uses_ || !whole_.empty(); }
  [[nodiscard]] Range whole_vectors() const { return whole_; }
  // The mean of a few of those vectors' sizes.
  [[nodiscard]] double typical_size() const;
  [[nodiscard]] Range table_addresses() const;
  // Whether padding all rows to the longest wastes little enough for a device or other ranks.
  [[nodiscard]] bool can_be_padded() const;
  // Of two tables of vectors: whether one vector may lie in both.
  [[nodiscard]] bool may_share_vectors(const Ragged& other) const;

  // Visits each used row's number, first column and addresses. A row that is only read may come several times.
  template <class Visit> void for_each_row(Visit visit) const {
    for (Index row = whole_.begin; row < whole_.end; row++)
      if (const Range addresses = vector_at(row); !addresses.empty())
        visit(row, Index{0}, addresses);
    for (const Part& part : parts_)
      for (const auto& [row, columns] : part.uses)
        visit(row, columns.begin, addresses_of(row, columns));
  }

  // A rectangle with copies of the rows, and the way back for the bytes that changed in it.
  Storage pad(const Layout& layout);
  void unpad(const Storage& padded);

private:
  struct Use {
    Index row;
    Range columns;
  };
  struct alignas(Memory::alignment) Part {
    std::vector<Use> uses;
    Extent extent;
  };

  [[nodiscard]] Range vector_at(Index row) const {
    const char* entry = table_.start + row * table_.stride;
    return {load_unaligned<Index>(entry), load_unaligned<Index>(entry + sizeof(char*))};
  }
  [[nodiscard]] Range addresses_of(Index row, Range columns) const;
  void merge_uses();

  Table table_{};
  bool lists_uses_ = true;
  Range whole_;
  std::vector<Part> parts_;
  std::optional<Extent> extent_;
  std::optional<Storage> before_;
};

} // namespace weft
