#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include "base/worker_pool.h"

namespace sheaf::transfer {

/// More slices than cores even out what a pipeline's serial stages take.
inline size_t usual_slices() {
  return 4 * available_threads();
}

/// Moves data through three stages that run at once, each on a chunk of its own, so that memory
/// stays bounded and the order is kept.
///
/// `read(chunk, previous)` fills a chunk and says whether there was anything to fill it with; it
/// may look at what it left in the previous one. `work(chunk, slice)` runs for each slice, on every
/// core. `write(chunk)` ends a chunk's way.
template <typename Chunk>
void run_pipeline(size_t slices, auto&& read, auto&& work, auto&& write) {
  std::array<Chunk, 3> chunks;
  Chunk* to_work = read(chunks.front(), std::as_const(chunks.back())) ? chunks.data() : nullptr;
  Chunk* to_write = nullptr;
  for (size_t round = 1; to_work != nullptr || to_write != nullptr; ++round) {
    Chunk& to_read = chunks[round % chunks.size()];
    bool has_more = false;
    run_in_parallel(2 + slices, [&](size_t task) {
      if (task == 0 && to_write != nullptr) {
        write(*to_write);
      } else if (task == 1 && to_work != nullptr) {
        has_more = read(to_read, std::as_const(*to_work));
      } else if (task >= 2 && to_work != nullptr) {
        work(*to_work, task - 2);
      }
    });
    to_write = std::exchange(to_work, has_more ? &to_read : nullptr);
  }
}

}  // namespace sheaf::transfer
