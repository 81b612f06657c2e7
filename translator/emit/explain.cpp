#include "emit/common.h"
#include "ir/walk.h"

#include <llvm/ADT/StringExtras.h>

namespace weft::emit {

using namespace ir;

namespace {

std::string explain(const Stretch& stretch, const Kernel& kernel) {
  std::string text = "becomes " + describe(kernel);
  if (kernel.on_cpu)
    text += "\n  CPU: " + std::string(kernel.product ? "BLAS if it is large, or else " : "") + kernel.cpu_plan;
  if (kernel.on_gpu)
    text +=
        "\n  GPU: " + (!stretch.runs_on_devices ? "none, since a type or a local array in the region does not suit one"
                       : kernel.product         ? "cuBLAS, or else " + kernel.gpu_plan
                                                : kernel.gpu_plan);
  text +=
      "\n  ranks: " + (kernel.alignment ? "follow the blocks of '" + kernel.alignment->array->name + "' in dimension " +
                                              std::to_string(stretch.distribution.at(kernel.alignment->array))
                                        : "share the iterations evenly");
  for (const Footprint& footprint : kernel.footprints)
    if (footprint.halo)
      text += ", and exchange halos of '" + footprint.array->name + "'";
  return text;
}

} // namespace

std::vector<Remark> explain(const Stretch& stretch) {
  std::vector<Remark> remarks = stretch.remarks;
  for (const auto& kernel : kernels_of(stretch.body))
    if (!kernel->sequential)
      remarks.push_back({kernel->loop.location, explain(stretch, *kernel)});
  std::vector<std::string> failures = {"arrays overlap"};
  for (const Check& check : stretch.checks)
    if (!llvm::is_contained(failures, check.failure))
      failures.push_back(check.failure);
  remarks.push_back({{0, stretch.pragma_line}, "the original loops run instead if " + llvm::join(failures, ", or ")});
  return remarks;
}

std::string dump(const Stretch& stretch) {
  Records records;
  Printer print(Dialect::Dump, records, false);
  print.print_launch = [&](const Stmt& stmt) {
    return "// " + std::string(stmt.kernel->sequential ? "sequential" : "kernel: " + describe(*stmt.kernel)) + "\n" +
           print(Block{stmt.kernel->loop});
  };
  std::string text;
  for (const ScalarBinding& scalar : stretch.scalars)
    print.names.declare(*scalar.var);
  for (const ArrayBinding& binding : stretch.arrays) {
    text += "// array " + print.names.declare(*binding.array) + "[]";
    for (const Expr& extent : binding.array->extents)
      text += "[" + print(extent) + "]";
    text += is_constant(binding.origin, 0) ? "\n" : " from " + print(binding.origin) + "\n";
  }
  for (const Check& check : stretch.checks)
    text += "check(" + print(check.condition) + ");\n";
  return formatted(text + print(stretch.body));
}

} // namespace weft::emit
