// What the emitters of the host, CUDA and OpenCL files share.
#pragma once

#include "emit/emit.h"
#include "emit/printer.h"

namespace weft::emit {

std::string formatted(const std::string& code);
// What a kernel is, in a few words.
std::string describe(const ir::Kernel& kernel);
// The comment above a kernel.
std::string heading(const Unit& unit, const ir::Kernel& kernel, const std::string& plan);
// The symbol through which the host file launches a CUDA kernel.
std::string launcher_of(const ir::Stretch& stretch, const ir::Kernel& kernel);

// Declarations of the parameters, in the order that the runtime passes them. `array` declares one array.
std::vector<std::string>
parameters_of(const ir::Kernel& kernel, Printer& print,
              const std::function<std::string(const ir::Array&, const std::string& type)>& array);

// driver.cpp: the stretch's control flow, on every rank.
std::string driver_of(const ir::Stretch& stretch, Records& records);
// The scalars that the entry hands to the driver, and its arrays in the order of their handles.
std::vector<ir::Var> inputs_of(const ir::Stretch& stretch);
std::vector<ir::Array> arrays_of(const ir::Stretch& stretch);

// entry.cpp: the function that the rewritten file calls. `space` is the namespace of the stretch's other parts.
std::string entry_of(const ir::Stretch& stretch, const std::string& space, Records& records);

} // namespace weft::emit
