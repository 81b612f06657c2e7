// The front end's picture of memory. Pointers, references, structs and containers exist only here: the IR that comes
// out has scalars and arrays alone.
#pragma once

#include "ir/stretch.h"
#include "ir/walk.h"

namespace clang {
class Expr;
class ValueDecl;
} // namespace clang

namespace weft::frontend {

struct Object;

// Where an lvalue lies, or what a pointer points to: inside an object, or inside an array. With neither it is null.
struct Place {
  std::shared_ptr<Object> object{};
  ir::Array array{};
  std::vector<ir::Expr> subscripts{}; // Fewer than the array's dimensions if the place is a row.
  std::int64_t offset = 0;            // In bytes, within the object or the element.
  ir::Expr field_subscript{};         // Set inside an array that is a member of an element.
  std::int64_t field_count = 1;
  std::string path{};                         // The object's name and members, or an element's members.
  const clang::Expr* origin = nullptr;        // How the region spells it.
  const clang::ValueDecl* function = nullptr; // Set in place of all this for a pointer to a function.

  [[nodiscard]] bool is_null() const { return !object && !array && function == nullptr; }
  [[nodiscard]] Place member(std::int64_t bytes, const std::string& name) const {
    Place result = *this;
    result.offset += bytes;
    if (!name.empty() && !name.starts_with("M_")) // The standard library's own members mean nothing to users.
      result.path += (path.empty() ? "" : ".") + name;
    return result;
  }
};

// A number, or a place: an lvalue's, a struct's, or the one that a pointer points to.
struct Value {
  ir::Expr number{};
  Place place{};
};

// One member of an object.
struct Slot {
  ir::Var number{};  // A scalar, or a vector's size.
  ir::Array array{}; // An array member.

  // A pointer, a reference or a vector's data.
  std::optional<Place> pointee{};
  ir::Var moving{};      // Holds the last subscript of a pointer that control flow advances.
  ir::Array home{};      // For the program's pointers: the array whose name stands for this pointer's storage.
  unsigned scope = 0;    // The control-flow scope in which it was bound.
  std::string key{};     // The same in every attempt to lower the stretch.
  bool read = false;     // Its value has been used since it was bound.
  bool unusable = false; // Control flow has left its value unknown.
};

struct Object {
  std::optional<ir::Source> source{};     // Set if the program owns it, and not the stretch.
  const clang::ValueDecl* root = nullptr; // The variable that is this object.
  bool read_only = false;                 // A copy that stands in for one of several lvalues.
  bool merges = false;                    // Every way through the code stores into it before it is read.
  // Such a copy is right only until one of these is stored.
  ir::Effects originals{};
  unsigned scope = 0;
  bool named = false, outdated = false, read_in_inner_scope = false;
  std::map<std::int64_t, std::shared_ptr<Slot>> slots{};
  std::map<std::int64_t, std::shared_ptr<Object>> pointees{}; // The program's objects behind its pointers.
};

} // namespace weft::frontend
