#include "emit/common.h"

#include "ir/c_text.h"
#include "ir/walk.h"

#include <clang/Format/Format.h>

namespace weft::emit {

using namespace ir;

std::string formatted(const std::string& code) {
  clang::format::FormatStyle style = clang::format::getLLVMStyle();
  style.ColumnLimit = 120;
  style.PointerAlignment = clang::format::FormatStyle::PAS_Left;
  style.SortIncludes = clang::format::FormatStyle::SI_Never;
  style.BreakStringLiterals = false;
  const auto changes = clang::format::reformat(style, code, {clang::tooling::Range(0, code.size())}, "generated.cpp");
  return llvm::cantFail(clang::tooling::applyAllReplacements(code, changes));
}

void name_kernels(const Unit& unit) {
  Names names;
  for (const Stretch* stretch : unit.stretches)
    for (const auto& kernel : kernels_of(stretch->body))
      kernel->name = names.claim((kernel->sequential ? "statements_at_line_" : "loop_at_line_") +
                                 std::to_string(kernel->loop.location.line));
}

std::string describe(const Kernel& kernel) {
  if (kernel.sequential)
    return "statements that run in order";
  std::string text = kernel.pattern.empty() ? "a parallel loop" : kernel.pattern;
  const char* joint = " with the ";
  for (const Reduction& reduction : kernel.reductions)
    text += std::exchange(joint, " and the ") + reduction.description;
  for (const Array& array : kernel.accumulated)
    text += std::exchange(joint, " and the ") + ("sums into " + array->name);
  return text;
}

std::string heading(const Unit& unit, const Kernel& kernel, const std::string& plan) {
  return "// " +
         comment_text(unit.source_name + ":" + std::to_string(kernel.loop.location.line) + ": " + describe(kernel) +
                      (kernel.sequential ? "" : "; " + plan)) +
         ".\n";
}

std::string launcher_of(const Stretch& stretch, const Kernel& kernel) { return stretch.entry + "_" + kernel.name; }

std::vector<std::string> parameters_of(const Kernel& kernel, Printer& print,
                                       const std::function<std::string(const Array&, const std::string&)>& array) {
  std::vector<std::string> parameters;
  for (const Array& each : kernel.arrays)
    parameters.push_back(array(each, (kernel.written.contains(each) ? "" : "const ") + print.element_type(each)));
  for (const Var& scalar : kernel.scalars)
    parameters.push_back(print.declare(scalar));
  if (kernel.partials)
    parameters.push_back(array(kernel.partials, print.element_type(kernel.partials)));
  parameters.push_back(print.declare(kernel.chunk_begin));
  parameters.push_back(print.declare(kernel.chunk_end));
  return parameters;
}

} // namespace weft::emit
