#include "wire/server.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <list>
#include <thread>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "wire/conversation.h"

namespace sheaf::wire {
namespace {

/// How long to wait before accepting again when out of files, or interrupting again when stopping.
constexpr std::chrono::milliseconds kRetryPause{10};

/// How often to look for clients that have left while their command runs.
constexpr std::chrono::milliseconds kWatchPeriod{250};

struct Endpoint {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }

  const in6_addr& ip6() const { return reinterpret_cast<const sockaddr_in6&>(storage).sin6_addr; }
  const sockaddr_in& ip4() const { return reinterpret_cast<const sockaddr_in&>(storage); }
  bool is_ip6() const { return storage.ss_family == AF_INET6; }

  bool is_loopback() const {
    return is_ip6() ? IN6_IS_ADDR_LOOPBACK(&ip6())
                    : ntohl(ip4().sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  }
  bool is_wildcard() const {
    return is_ip6() ? IN6_IS_ADDR_UNSPECIFIED(&ip6()) : ip4().sin_addr.s_addr == INADDR_ANY;
  }
  /// Both families keep the port in the same place.
  uint16_t port() const { return ntohs(ip4().sin_port); }

  std::string to_string() {
    std::array<char, NI_MAXHOST> host{};
    getnameinfo(get(), size, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
    return is_ip6() ? fmt::format("[{}]:{}", host.data(), port())
                    : fmt::format("{}:{}", host.data(), port());
  }
};

Endpoint resolve(const ServerOptions& options) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int status =
      getaddrinfo(options.host.c_str(), std::to_string(options.port).c_str(), &hints, &found);
  if (status != 0) {
    fail(Code::kBadValue, "cannot listen on '{}': {}", options.host, gai_strerror(status));
  }
  Endpoint endpoint{.size = found->ai_addrlen};
  std::memcpy(&endpoint.storage, found->ai_addr, found->ai_addrlen);
  freeaddrinfo(found);
  return endpoint;
}

void enable(const Descriptor& socket, int level, int option) {
  const int on = 1;
  setsockopt(socket.get(), level, option, &on, sizeof on);
}

/// Fills in the port of `endpoint` if it was 0.
Descriptor listen_on(Endpoint& endpoint) {
  const std::string name = endpoint.to_string();
  Descriptor listener(
      socket(endpoint.storage.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  enable(listener, SOL_SOCKET, SO_REUSEADDR);
  // Accepted sockets inherit these two.
  enable(listener, SOL_SOCKET, SO_KEEPALIVE);
  enable(listener, IPPROTO_TCP, TCP_NODELAY);
  if (!listener || bind(listener.get(), endpoint.get(), endpoint.size) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0 ||
      getsockname(listener.get(), endpoint.get(), &endpoint.size) != 0) {
    fail_with_errno("listen on", name);
  }
  return listener;
}

/// Drivers dial the address that a replica set reports, and a wildcard is not one to dial.
std::string reachable_address(Endpoint& endpoint) {
  if (!endpoint.is_wildcard()) {
    return endpoint.to_string();
  }
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), HOST_NAME_MAX);
  return fmt::format("{}:{}", host.data(), endpoint.port());
}

Endpoint permitted_endpoint(commands::Engine& engine, const ServerOptions& options) {
  const Endpoint endpoint = resolve(options);
  if (!endpoint.is_loopback() && !engine.has_users()) {
    fail(Code::kUnauthorized,
         "refusing to listen on {} while the store has no user, as anyone could read and change "
         "it; first run db.createUser({{user: ..., pwd: ..., roles: [\"root\"]}}) in 'sheaf admin'",
         options.host);
  }
  return endpoint;
}

void log_dropped(const std::string& peer, const char* reason) {
  std::fprintf(stderr, "closed the connection from %s: %s\n", peer.c_str(), reason);
}

/// One connection and the thread that serves it. The accepting thread owns it, so that the socket
/// stays open for as long as that thread may shut it down.
struct Guest {
  Guest(commands::Engine& engine, Descriptor accepted, std::string peer)
      : socket(std::move(accepted)), address(std::move(peer)), connection(engine, {address}) {}

  Descriptor socket;
  std::string address;
  commands::Connection connection;
  std::atomic<bool> finished = false;
  std::jthread thread;
};

}  // namespace

class Server::State {
 public:
  State(commands::Engine& engine, const ServerOptions& options)
      : engine_(engine),
        streams_(options.certificate_file),
        endpoint_(permitted_endpoint(engine, options)),
        listener_(listen_on(endpoint_)),
        address_(endpoint_.to_string()),
        wake_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
    if (!wake_) {
      fail_with_errno("listen on", address_);
    }
    engine.set_advertised_address(reachable_address(endpoint_));
  }

  const std::string& address() const { return address_; }

  void run() {
    while (!stopping_) {
      std::array events{pollfd{listener_.get(), POLLIN}, pollfd{wake_.get(), POLLIN}};
      poll(events.data(), events.size(), guests_.empty() ? -1 : kWatchPeriod.count());
      if (since_watch_.microseconds() >= std::chrono::microseconds(kWatchPeriod).count()) {
        abandon_deserted_commands();
        since_watch_ = {};
      }
      if (events[1].revents != 0) {
        remove_finished_guests();
      }
      if (events[0].revents != 0) {
        admit_guest();
      }
    }
    dismiss_guests();
  }

  void stop() {
    stopping_ = true;
    eventfd_write(wake_.get(), 1);
  }

 private:
  void admit_guest() {
    Endpoint peer;
    Descriptor socket(accept4(listener_.get(), peer.get(), &peer.size, SOCK_CLOEXEC));
    if (!socket) {
      if (errno == EMFILE || errno == ENFILE) {
        std::this_thread::sleep_for(kRetryPause);
      }
      return;
    }
    const std::string address = peer.to_string();
    try {
      if (guests_.size() >= limits::kConnections) {
        fail(Code::kOperationFailed, "{} connections are open already", limits::kConnections);
      }
      std::list<Guest> arrival;
      Guest& guest = arrival.emplace_back(engine_, std::move(socket), address);
      guest.thread = std::jthread([this, &guest] { serve(guest); });
      guests_.splice(guests_.end(), arrival);
    } catch (const std::exception& error) {
      log_dropped(address, error.what());
    }
  }

  void serve(Guest& guest) {
    try {
      converse(*streams_.open(guest.socket.get()), guest.connection, stopping_);
    } catch (const std::exception& error) {
      log_dropped(guest.address, error.what());
    }
    guest.finished = true;
    eventfd_write(wake_.get(), 1);
  }

  void abandon_deserted_commands() {
    std::vector<pollfd> events;
    events.reserve(guests_.size());
    for (const Guest& guest : guests_) {
      events.push_back({guest.socket.get(), POLLRDHUP});
    }
    poll(events.data(), events.size(), 0);
    auto event = events.begin();
    for (Guest& guest : guests_) {
      if (event++->revents != 0) {
        guest.connection.abandon();
      }
    }
  }

  void remove_finished_guests() {
    eventfd_t count = 0;
    eventfd_read(wake_.get(), &count);
    guests_.remove_if([](const Guest& guest) { return guest.finished.load(); });
  }

  void dismiss_guests() {
    // A command that starts just after an interruption misses it, hence the repetition.
    while (!guests_.empty()) {
      for (Guest& guest : guests_) {
        guest.connection.interrupt();
        shutdown(guest.socket.get(), SHUT_RDWR);
      }
      pollfd event{wake_.get(), POLLIN};
      poll(&event, 1, kRetryPause.count());
      remove_finished_guests();
    }
  }

  commands::Engine& engine_;
  StreamFactory streams_;
  Endpoint endpoint_;
  Descriptor listener_;
  std::string address_;
  /// Wakes the accepting thread when a guest has finished or the server must stop.
  Descriptor wake_;
  std::atomic<bool> stopping_ = false;
  Stopwatch since_watch_;
  std::list<Guest> guests_;
};

Server::Server(commands::Engine& engine, const ServerOptions& options)
    : state_(std::make_unique<State>(engine, options)) {}

Server::~Server() = default;

const std::string& Server::address() const {
  return state_->address();
}

void Server::run() {
  state_->run();
}

void Server::stop() {
  state_->stop();
}

}  // namespace sheaf::wire
