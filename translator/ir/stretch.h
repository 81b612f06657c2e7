// A stretch: consecutive statements of a region, with everything that ties them to the program around them.
#pragma once

#include "ir/kernel.h"

#include <map>

namespace weft::ir {

// A value that the user's file passes to the entry function.
struct Argument {
  enum class Passing : std::uint8_t {
    Number,  // The value of `expression`.
    Pointer, // The value of `expression`, which is a pointer or an array.
    Address, // The address of `expression`.
    Copy,    // The address of a copy of the variable, which is stored back afterwards.
  };
  std::string name;
  std::string expression;
  Passing passing = Passing::Address;
  Type type = Type::U8;      // Of a Number or Copy.
  bool out_of_scope = false; // A global that only an inlined function names.
};

// Where a value lies. Without offsets it is the argument itself. Otherwise the argument is an address; add the first
// offset, and for each further one load a pointer and add.
struct Source {
  std::size_t argument = 0;
  std::vector<std::int64_t> offsets{};
};

struct ScalarBinding {
  Var var;
  Source source;
  std::string spelling;
  std::int64_t vector_element_size = 0; // Set if the source is a std::vector, and the scalar its size.
  bool read_later = true;               // Code after the stretch may read it.
  bool read_on_reentry = true;          // The stretch may run again before the program assigns it.
};

struct ArrayBinding {
  enum class Holder : std::uint8_t {
    Itself,  // The source is the array's first element.
    Pointer, // The source holds a pointer to it.
    Vector,  // The source is a std::vector.
  };
  Array array;
  Source source;
  Holder holder = Holder::Pointer;
  std::string spelling{};
  Expr bytes{};                // Its size, if the holder is Itself.
  std::int64_t row_stride = 0; // For Rows: the bytes between row pointers, 8 or a vector's size.
  std::int64_t row_offset = 0; // Where the pointer or vector lies within each entry of the table.
  bool row_ends = false;       // The rows are vectors.
  bool in_records = false;     // The table is an array of structs, and the rows are a member of each.
  Var row_size{};              // For nested vectors: the size that every row is assumed to have.
  Expr origin = integer(0);    // The element that subscript 0 names.
};

struct Check {
  Expr condition;
  std::string failure;
};

// Part of an array's span: if `condition` holds, elements from `first` to `last` are used.
struct Span {
  Expr condition;
  std::vector<Expr> first, last; // Both empty if a subscript depends on data.
  bool certain = true;
};

struct Options {
  bool exact = false;
  std::string backend = "automatic";
  std::vector<std::int64_t> tile;
};

// What became of a loop, for --explain.
struct Remark {
  Location location;
  std::string text;
};

struct Stretch {
  // From the front end.
  std::string entry; // The symbol that the rewritten file calls.
  std::string file, function;
  unsigned pragma_line = 0;
  Options options;
  Block body;
  std::vector<Argument> arguments;
  std::vector<ScalarBinding> scalars;
  std::vector<ArrayBinding> arrays;
  bool has_scope = false; // Its last argument is a weft_scope, which it shares with the stretches around it.

  // From the passes.
  std::vector<Check> checks;
  std::vector<std::pair<Array, Array>> in_place; // The first, which is only read, may be the second.
  std::map<Array, std::vector<Span>, ById> spans;
  std::map<Array, Interval, ById> columns;    // Those that Rows arrays use.
  std::map<Array, Span, ById> inspected;      // Exact spans, in the inspector's variables.
  Block inspector;                            // Runs in the entry, and sets the variables of some spans.
  std::map<Array, Interval, ById> measured;   // Variables in which the entry leaves the final span of an array.
  std::map<Array, Interval, ById> whole_rows; // Of the ragged arrays that need no inspector: the rows that may be used.
  std::map<Array, int, ById> distribution;    // The dimension that is cut into blocks.
  VarSet results;                             // The scalars that go back to the program.
  Expr total_work, launches;
  Var inspector_part, inspector_parts; // If set, the inspector does one of several parts of its work.
  Expr loop_work, inspector_work; // In kernels' operations. Set only where the entry's checks may outweigh the gain.
  bool runs_on_devices = true;
  std::vector<Refusal> obstacles; // One for each loop that stays sequential.
  std::vector<Remark> remarks;
};

} // namespace weft::ir
