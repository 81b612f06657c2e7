#include "emit/names.h"

#include "ir/c_text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/Regex.h>

namespace weft::emit {
namespace {

constexpr llvm::StringLiteral reserved_words =
    // C++ and its headers' macros.
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl concept const constexpr "
    "const_cast continue decltype default delete do double dynamic_cast else enum explicit export extern false float "
    "for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private "
    "protected public register reinterpret_cast requires restrict return short signed sizeof static static_assert "
    "static_cast struct switch template this thread_local throw true try typedef typeid typename typeof union unsigned "
    "using virtual void volatile while xor xor_eq errno stdin stdout stderr linux unix math_errhandling "
    // CUDA and OpenCL.
    "threadIdx blockIdx blockDim gridDim warpSize dim3 kernel global local constant generic pipe uniform half uchar "
    "ushort uint ulong quad complex imaginary read_only write_only read_write vec_step barrier get_local_id "
    "get_group_id get_local_size get_num_groups atomic_add atom_add min max "
    // The functions that kernels call.
    "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 fabs fdim floor fma "
    "fmax "
    "fmin fmod hypot ldexp lgamma log log10 log1p log2 logb nextafter pow remainder rint round sin sinh sqrt tan tanh "
    "tgamma trunc "
    // Generated code's own.
    "Index weft std run step chunk entry work scalars stretch total drive Scalars opencl_source";

bool is_reserved(llvm::StringRef name) {
  static const llvm::StringSet<> words = [] {
    llvm::StringSet<> set;
    for (const llvm::StringRef word : llvm::split(reserved_words, ' '))
      set.insert(word);
    return set;
  }();
  // Vector types, type names, extensions, and anything that looks like a macro.
  static const llvm::Regex families("^((u?(char|short|int|long)|float|double|half|bool)[0-9]+|[a-z0-9_]+_t|(cl|weft|"
                                    "cuda)_.*|cuda[A-Z].*|Element_of_.*|[a-z]+_at_line_.*|"
                                    "[A-Z][A-Z0-9]*_.*|[A-Z][A-Z0-9][A-Z0-9]+)$");
  return words.contains(name) || families.match(name);
}

} // namespace

std::string Names::claim(std::string_view wanted) {
  const std::string base = ir::identifier_from(wanted);
  // A trailing underscore keeps a user's name apart from every name of Weft's own.
  return claim_own(is_reserved(base) ? base + "_" : base);
}

std::string Names::claim_own(const std::string& base) {
  std::string name = base;
  for (int suffix = 2; taken_.contains(name); ++suffix)
    name = base + (base.ends_with('_') ? "v" : "_") + std::to_string(suffix);
  taken_.insert(name);
  claimed_.push_back(name);
  return name;
}

const std::string& Names::of(const ir::Named& thing) {
  const auto found = names_.find(thing.id);
  return found != names_.end() ? found->second : declare(thing);
}

Names::Scope::~Scope() {
  for (; names_.claimed_.size() > size_; names_.claimed_.pop_back())
    names_.taken_.erase(names_.claimed_.back());
}

} // namespace weft::emit
