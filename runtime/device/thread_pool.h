// The process's worker threads. They start when they are first needed, and again in a forked child.
#pragma once

#include "core/policy.h"

namespace weft {

struct PoolJob {
  // With as many chunks as threads, thread t runs chunk t, and finds its data in its cache the next time. Further
  // chunks go to whichever thread is free.
  Split split;
  // Whether to wait for every worker. Otherwise the caller runs the share of one that has not woken up in time.
  bool insists;
  void (*run)(void* context, int chunk, int thread);
  void* context;
};

// The caller is thread 0. If another thread has the pool, the caller runs the same chunks alone, and this is false.
bool run_in_pool(const PoolJob& job);

template <class Body> bool run_in_pool(Split split, bool insists, Body body) {
  return run_in_pool(
      {split, insists, [](void* self, int chunk, int thread) { (*static_cast<Body*>(self))(chunk, thread); }, &body});
}

} // namespace weft
