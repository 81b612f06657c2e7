// Cuts a region into stretches around the statements that must stay in the user's file.
#pragma once

#include "frontend/frontend.h"
#include "frontend/lowering.h"
#include "frontend/sites.h"

namespace weft::frontend {

struct PlacedStretch {
  Site site;
  const clang::FunctionDecl* function;
  Lowered lowered;
  Site wrapped; // What the call goes around: the whole site, or the value in it.
};

struct Cut {
  std::vector<PlacedStretch> stretches;
  std::vector<ir::Refusal> refusals; // In source order.
};

Cut cut_into_stretches(const Surroundings& surroundings, Statements statements, const ir::Options& options,
                       const std::function<void(ir::Stretch&)>& compile);

} // namespace weft::frontend
