#include "ir/kernel.h"

#include "ir/walk.h"

namespace weft::ir {

Expr on_device() { return builtin("run.on_device()", Type::Bool); }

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
