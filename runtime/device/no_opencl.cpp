// Takes the place of opencl.cpp in a build without OpenCL.
#include "device/device.h"

namespace weft {

Device* open_opencl_device(int /*rank_on_node*/, const char*& reason) {
  reason = "Weft's runtime was built without OpenCL";
  return nullptr;
}

} // namespace weft
