#pragma once

#include <string>
#include <string_view>

/// The server's side of SCRAM-SHA-256 (RFC 5802 and RFC 7677), without channel binding.
namespace sheaf::commands::scram {

inline constexpr std::string_view kMechanism = "SCRAM-SHA-256";

/// What is stored for a password: enough to check a login, and not enough to make one.
/// The three strings are base64, as in MongoDB's user documents.
struct Credentials {
  int iterations = 0;
  std::string salt;
  std::string stored_key;
  std::string server_key;
};

/// Throws BadValue for a password that is empty or that SASLprep forbids.
Credentials make_credentials(std::string_view password);

/// Credentials that no password fits, and that stay the same for a name, so that the exchange does
/// not tell which users exist.
Credentials make_decoy(std::string_view name);

/// One login. Every step throws AuthenticationFailed, with no more detail, if the client is wrong.
class Exchange {
 public:
  explicit Exchange(std::string_view client_first);

  const std::string& user() const { return user_; }

  /// The server's first message.
  std::string challenge(Credentials credentials);

  /// Checks the client's proof, and gives the server's own.
  std::string verify(std::string_view client_final) const;

 private:
  std::string header_;
  std::string user_;
  std::string nonce_;
  /// The messages so far, which both sides sign.
  std::string transcript_;
  Credentials credentials_;
};

[[noreturn]] void fail_login();

}  // namespace sheaf::commands::scram
