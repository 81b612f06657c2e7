// The generated files of one source file, and the texts that describe them.
#pragma once

#include "ir/stretch.h"

namespace weft::emit {

struct Unit {
  std::string source_name; // Without its folder.
  std::string stem;
  std::vector<const ir::Stretch*> stretches;
  std::vector<std::pair<std::string, unsigned>> sequential_regions; // Files and lines.
};

// Gives each kernel a name that is unique in the unit.
void name_kernels(const Unit& unit);

std::string opencl_file(const Unit& unit);
std::string cuda_file(const Unit& unit);
std::string host_file(const Unit& unit, const std::string& opencl_source);

// What became of a stretch's loops, in source order.
std::vector<ir::Remark> explain(const ir::Stretch& stretch);
// The IR, for --print-after.
std::string dump(const ir::Stretch& stretch);

} // namespace weft::emit
