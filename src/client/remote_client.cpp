#include "client/remote_client.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <map>

#include "base/error.h"
#include "bson/builder.h"
#include "bson/validate.h"
#include "client/mongoc.h"

namespace sheaf::client {
namespace {

template <auto& kDestroy>
struct Destroyer {
  void operator()(auto* object) const { kDestroy(object); }
};
template <typename Object, auto& kDestroy>
using Owned = std::unique_ptr<Object, Destroyer<kDestroy>>;

using Address = Owned<mongoc_uri_t, mongoc_uri_destroy>;
using Driver = Owned<mongoc_client_t, mongoc_client_destroy>;
using Session = Owned<mongoc_client_session_t, mongoc_client_session_destroy>;
using Server = Owned<mongoc_server_description_t, mongoc_server_description_destroy>;

/// The commands to which the address's `w` and `readConcernLevel` apply.
constexpr std::array<std::string_view, 4> kWrites{"insert", "update", "delete", "findAndModify"};
constexpr std::array<std::string_view, 4> kReads{"find", "aggregate", "count", "distinct"};

/// A document that libbson owns.
class DriverDocument {
 public:
  DriverDocument() { bson_init(&document_); }
  DriverDocument(const DriverDocument&) = delete;
  DriverDocument& operator=(const DriverDocument&) = delete;
  ~DriverDocument() { bson_destroy(&document_); }

  bson_t* get() { return &document_; }
  /// Empties it, for a call that expects storage to initialise.
  bson_t* reset() {
    bson_destroy(&document_);
    bson_init(&document_);
    return &document_;
  }

 private:
  bson_t document_;
};

/// The type is deduced because `bson_t` claims an alignment that those in the driver do not have.
bson::View view_of(const auto* document) {
  return bson::View(reinterpret_cast<const char*>(bson_get_data(document)));
}

void borrow(bson_t& target, bson::View document) {
  bson_init_static(&target, reinterpret_cast<const uint8_t*>(document.data()), document.size());
}

[[noreturn]] void fail_in_driver(const bson_error_t& error) {
  if (error.domain == MONGOC_ERROR_CLIENT && error.code == MONGOC_ERROR_CLIENT_AUTHENTICATE) {
    fail(Code::kAuthenticationFailed, "cannot log in: {}", error.message);
  }
  fail(Code::kHostUnreachable, "no answer from the server: {}", error.message);
}

Address parse_address(const std::string& text) {
  mongoc_init();
  // Every failure reaches the caller as an Error; the driver's log would only repeat it.
  mongoc_log_set_handler(nullptr, nullptr);
  bson_error_t error;
  Address address(mongoc_uri_new_with_error(text.c_str(), &error));
  if (!address) {
    fail(Code::kFailedToParse, "bad server address: {}", error.message);
  }
  return address;
}

Driver make_driver(const Address& address) {
  bson_error_t error;
  Driver driver(mongoc_client_new_from_uri_with_error(address.get(), &error));
  if (!driver) {
    fail(Code::kBadValue, "bad server address: {}", error.message);
  }
  mongoc_client_set_error_api(driver.get(), MONGOC_ERROR_API_VERSION_2);
  return driver;
}

/// libmongoc insists on naming sessions itself, so each `lsid` of the caller's stands for one of
/// the driver's. Transaction fields pass through untouched.
class RemoteClient final : public Client {
 public:
  explicit RemoteClient(const std::string& address)
      : address_(parse_address(address)), driver_(make_driver(address_)) {
    check_reply(RemoteClient::run("admin", bson::document({{"ping", 1}})));
  }

  bson::View run(std::string_view database, bson::View command) override {
    DriverDocument options;
    BSON_APPEND_INT32(options.get(), "serverId", static_cast<int32_t>(select_server()));
    const mongoc_client_session_t* session = session_for(command["lsid"]);
    bson_error_t error;
    if (!mongoc_client_session_append(session, options.get(), &error)) {
      fail_in_driver(error);
    }
    bson_t body;
    borrow(body, translate_sessions(command));

    running_session_ = view_of(mongoc_client_session_get_lsid(session)).data();
    send(std::string(database), body, options.get(), error);
    running_session_ = nullptr;

    const bson::View reply = bson::validate(view_of(reply_.get()).bytes());
    if (!reply.contains("ok")) {
      server_id_ = 0;
      fail_in_driver(error);
    }
    return reply;
  }

  /// The driver's connection is waiting for the reply, so the request takes one of its own.
  void interrupt() override {
    const char* session = running_session_;
    if (session == nullptr) {
      return;
    }
    bson::Builder command;
    command.open_array("killSessions").push(bson::View(session)).close();
    bson_t body;
    borrow(body, command.view());
    mongoc_client_command_simple(make_driver(address_).get(), "admin", &body, nullptr, nullptr,
                                 nullptr);
  }

  std::unique_ptr<Client> open_another() const override {
    return connect(mongoc_uri_get_string(address_.get()));
  }

  std::string default_database() const override {
    const char* name = mongoc_uri_get_database(address_.get());
    return name == nullptr ? "" : name;
  }

 private:
  /// Cursors and transactions live on one server, so the choice holds until that server fails.
  uint32_t select_server() {
    if (server_id_ == 0) {
      bson_error_t error;
      const Server server(mongoc_client_select_server(driver_.get(), false, preference(), &error));
      if (!server) {
        fail_in_driver(error);
      }
      server_id_ = mongoc_server_description_id(server.get());
    }
    return server_id_;
  }

  const mongoc_read_prefs_t* preference() const {
    return mongoc_uri_get_read_prefs_t(address_.get());
  }

  /// Commands without an `lsid` share a session, because only its opener may continue a cursor.
  /// None is given back to the driver, which would reuse it without knowing its last `txnNumber`.
  const mongoc_client_session_t* session_for(bson::Value lsid) {
    Session& session = sessions_[std::string(lsid.is_document() ? lsid.bytes() : "")];
    if (!session) {
      const Owned<mongoc_session_opt_t, mongoc_session_opts_destroy> options(
          mongoc_session_opts_new());
      mongoc_session_opts_set_causal_consistency(options.get(), false);
      bson_error_t error;
      session.reset(mongoc_client_start_session(driver_.get(), options.get(), &error));
      if (!session) {
        fail_in_driver(error);
      }
    }
    return session.get();
  }

  bson::View translate_sessions(bson::View command) {
    if (!command.contains("lsid") && command.front().name != "endSessions") {
      return command;
    }
    translated_.clear();
    for (const auto [name, value] : command) {
      if (name == "endSessions" && value.is_array()) {
        translated_.open_array(name);
        for (const bson::Field ended : value.as_view()) {
          translated_.push(view_of(mongoc_client_session_get_lsid(session_for(ended.value))));
        }
        translated_.close();
      } else if (name != "lsid") {
        translated_.append(name, value);
      }
    }
    return translated_.view();
  }

  void send(const std::string& database, const bson_t& body, const bson_t* options,
            bson_error_t& error) {
    const bson::View command = view_of(&body);
    const auto inherits = [&](const auto& names, std::string_view concern) {
      return std::ranges::contains(names, command.front().name) && !command.contains(concern) &&
             !command.contains("txnNumber");
    };
    if (inherits(kWrites, "writeConcern")) {
      mongoc_client_write_command_with_opts(driver_.get(), database.c_str(), &body, options,
                                            reply_.reset(), &error);
      return;
    }
    const auto& call = inherits(kReads, "readConcern") ? mongoc_client_read_command_with_opts
                                                       : mongoc_client_command_with_opts;
    call(driver_.get(), database.c_str(), &body, preference(), options, reply_.reset(), &error);
  }

  Address address_;
  Driver driver_;
  std::map<std::string, Session> sessions_;
  uint32_t server_id_ = 0;
  /// The `lsid` of the command that awaits its reply, as BSON.
  std::atomic<const char*> running_session_ = nullptr;
  bson::Builder translated_;
  DriverDocument reply_;
};

}  // namespace

std::unique_ptr<Client> connect(const std::string& address) {
  return std::make_unique<RemoteClient>(address);
}

}  // namespace sheaf::client
