// What an entry function has said about one call.
#pragma once

#include "core/ragged.h"

#include <deque>
#include <mutex>
#include <string>

namespace weft {

// Bytes of the program's memory.
struct Bytes {
  const char* name;
  char* address;
  Index size;
};

struct ProgramArray {
  const char* name;
  const char* start; // Element 0, or the table of rows.
  Index row_stride;
  bool row_ends = false;
  bool has_empty_dimension = false;
  std::span<const Field> fields = {};
  Range touched = {}, maybe_touched = {};
  bool touches_anything = false;
  const char* object_begin = nullptr;
  const char* object_end = nullptr;
  Bytes holder = {};
  Ragged* ragged = nullptr;
  bool inspected = false;
  bool is_private = false;
  int same_as = -1; // The written array that this one is, in a call that works in place.
};

struct Result {
  Bytes destination;
  const char* value;
  Type type;
};

class Call {
public:
  // Calls are recycled, so that a warm one allocates nothing.
  static Call* obtain();
  static void recycle(Call* call);

  const Stretch* stretch = nullptr;
  weft_scope* scope = nullptr; // Null if the arrays go back to the program when the call ends.
  Work work{};
  // These four are indexed by the array's id. The last two are filled when the run starts.
  std::vector<ProgramArray> arrays;
  std::vector<Layout> layouts;
  std::vector<Storage> storages;
  std::vector<Array> handles;
  std::vector<Bytes> scalars;
  std::vector<Result> results;
  std::deque<Ragged> ragged;     // For the ragged arrays in turn, and spare ones from earlier calls.
  std::mutex findings;           // Guards what the parts of an inspector report.
  bool overflowed = false;       // An element's address does not fit an Index.
  bool has_passed_guard = false; // The spans are final and checked.
  bool copyable = true;          // Every element of every span exists.

  // Fixes each span, and checks that nothing written overlaps anything else. Returns why not, or an empty string.
  std::string check_guard();

  [[nodiscard]] Range span_of(int id) const;
  // Gives a ragged array the layout of its padded form.
  void settle_rows(int id);

  // The bytes that the call uses in one piece of the program's memory.
  struct Claim {
    std::uintptr_t begin, end;
    const char* name;
    bool written;
    int array; // The id of the array whose elements or table of rows they are, or -1.

    [[nodiscard]] Range addresses() const { return {static_cast<Index>(begin), static_cast<Index>(end)}; }
  };
  // In address order, once the guard has passed.
  [[nodiscard]] std::span<const Claim> claims() const { return claims_; }
  [[nodiscard]] bool works_in_place() const;

private:
  Call();
  const char* fix_span(int id);
  const char* claim_array(int id, const Layout& layout);
  void claim(const char* name, const char* address, Index size, bool written, int array = -1);
  const char* claim_ragged(int id);
  [[nodiscard]] bool claims_each_row(const Ragged& rows) const;
  std::string find_overlap();
  [[nodiscard]] const char* find_rival(const Ragged& rows) const;

  std::vector<Claim> claims_;
};

} // namespace weft
