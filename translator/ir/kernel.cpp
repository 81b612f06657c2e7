#include "ir/kernel.h"

#include "ir/walk.h"

namespace weft::ir {
namespace {

Expr linear(const std::string& position, const std::string& size) {
  return (builtin(position + ".z") * builtin(size + ".y") + builtin(position + ".y")) * builtin(size + ".x") +
         builtin(position + ".x");
}

} // namespace

Expr on_device() { return builtin("run.on_device()", Type::Bool); }

Expr thread_in_block() { return linear("threadIdx", "blockDim"); }
Expr block_in_grid() { return linear("blockIdx", "gridDim"); }
Expr threads_in_block() { return builtin("blockDim.x") * builtin("blockDim.y") * builtin("blockDim.z"); }

Stmt launch(Kernel kernel) {
  const Location location = kernel.loop.location;
  return {.kind = Kind::Launch, .location = location, .kernel = std::make_shared<Kernel>(std::move(kernel))};
}

std::vector<std::shared_ptr<Kernel>> kernels_of(const Block& driver) {
  std::vector<std::shared_ptr<Kernel>> kernels;
  for_each_stmt(driver, [&](const Stmt& stmt) {
    if (stmt.kernel)
      kernels.push_back(stmt.kernel);
  });
  return kernels;
}

} // namespace weft::ir
