#include "shell/ctrl_c.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>

#include "base/error.h"

namespace sheaf::shell {
namespace {

constexpr std::chrono::milliseconds kRepeatPause{10};
constexpr int kForever = -1;

std::atomic<bool> pressed = false;
std::atomic<int> press_event = -1;

void note_press(int /*signal*/) {
  pressed = true;
  eventfd_write(press_event, 1);
}

/// Waits for either file, and tells whether `second` is readable.
bool wait_for_either(int first, int second) {
  std::array files{pollfd{first, POLLIN}, pollfd{second, POLLIN}};
  TEMP_FAILURE_RETRY(poll(files.data(), files.size(), kForever));
  return files[1].revents != 0;
}

}  // namespace

CtrlC::CtrlC() : press_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)), ending_(eventfd(0, EFD_CLOEXEC)) {
  if (!press_ || !ending_) {
    fail_with_errno("watch for", "Ctrl-C");
  }
}

CtrlC::~CtrlC() {
  press_event = -1;
  eventfd_write(ending_.get(), 1);
}

void CtrlC::catch_signal(std::function<void()> interrupt) {
  press_event = press_.get();
  std::signal(SIGINT, note_press);
  watcher_ = std::jthread([this, interrupt = std::move(interrupt)] {
    while (!wait_for_either(press_.get(), ending_.get())) {
      interrupt();
      std::this_thread::sleep_for(kRepeatPause);
    }
  });
}

bool CtrlC::is_pressed() {
  return pressed;
}

void CtrlC::check() {
  if (pressed) {
    fail(Code::kInterrupted, "interrupted");
  }
}

void CtrlC::forget() {
  eventfd_t presses = 0;
  eventfd_read(press_.get(), &presses);
  pressed = false;
}

bool CtrlC::sleep(std::chrono::milliseconds duration) const {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point end = Clock::now() + duration;
  while (!pressed && Clock::now() < end) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(end - Clock::now());
    pollfd event{press_.get(), POLLIN};
    poll(&event, 1, static_cast<int>(std::clamp<int64_t>(left.count(), 0, INT_MAX)));
  }
  return !pressed;
}

bool CtrlC::wait_until_readable(int file) const {
  return !wait_for_either(file, press_.get());
}

}  // namespace sheaf::shell
