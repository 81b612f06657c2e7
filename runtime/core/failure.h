// Every failure ends the program, on all ranks, with one message and status 1.
#pragma once

#include <string>

namespace weft {

// Names the region that this thread's failures belong to from now on.
void set_current_region(const char* file, int line);

// Prints "weft: FILE:LINE: cause".
[[noreturn]] void fail(const std::string& cause);

// Prints a message that another rank has put together.
[[noreturn]] void fail_with_message(const std::string& message);

} // namespace weft
