#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/clock.h"

namespace sheaf::transfer {

/// `text` with its control characters spelt out, but for those in `kept`, so that data cannot
/// command a terminal.
std::string printable(std::string_view text, std::string_view kept = {});

/// Tells the user on standard error how a transfer goes. One thread at a time.
class Console {
 public:
  /// Progress is never shown unless standard error is a terminal.
  explicit Console(bool quiet, bool shows_progress = true);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  /// A line about work that went well, which `--quiet` hides.
  void note(std::string_view text);
  /// A line about something that was left out, which nothing hides.
  void warn(std::string_view text);
  /// As `warn`, for something that the user wanted, so that the transfer counts as failed.
  void omit(std::string_view text);
  bool has_omissions() const { return has_omissions_; }
  /// Redraws the progress bar, on a terminal. `share` is negative where the end is unknown.
  void progress(uint64_t documents, double share = -1);

 private:
  void erase_bar();

  bool quiet_;
  bool shows_progress_;
  bool has_omissions_ = false;
  bool bar_shown_ = false;
  Stopwatch since_drawn_;
};

}  // namespace sheaf::transfer
