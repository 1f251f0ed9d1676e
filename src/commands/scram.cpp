#include "commands/scram.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <unicode/unistr.h>
#include <unicode/usprep.h>

#include <algorithm>
#include <functional>

#include "base/error.h"
#include "base/random.h"

namespace sheaf::commands::scram {
namespace {

constexpr int kIterations = 15'000;
/// With the four bytes that PBKDF2 appends, one SHA-256 digest.
constexpr size_t kSaltBytes = 28;
constexpr size_t kNonceBytes = 24;
constexpr size_t kLongestMessage = 4096;

const uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const uint8_t*>(text.data());
}

/// The `size` bytes that `fill` writes. It tells whether it could.
template <typename Fill>
std::string computed(size_t size, Fill fill) {
  std::string bytes(size, '\0');
  invariant(fill(reinterpret_cast<uint8_t*>(bytes.data())), "OpenSSL has SHA-256");
  return bytes;
}

std::string hash(std::string_view bytes) {
  return computed(SHA256_DIGEST_LENGTH, [&](uint8_t* output) {
    return SHA256(bytes_of(bytes), bytes.size(), output) != nullptr;
  });
}

std::string sign(std::string_view key, std::string_view message) {
  return computed(SHA256_DIGEST_LENGTH, [&](uint8_t* output) {
    return HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), bytes_of(message),
                message.size(), output, nullptr) != nullptr;
  });
}

std::string stretch(std::string_view password, std::string_view salt) {
  return computed(SHA256_DIGEST_LENGTH, [&](uint8_t* output) {
    return PKCS5_PBKDF2_HMAC(password.data(), static_cast<int>(password.size()), bytes_of(salt),
                             static_cast<int>(salt.size()), kIterations, EVP_sha256(),
                             SHA256_DIGEST_LENGTH, output) == 1;
  });
}

void require(bool holds) {
  if (!holds) {
    fail_login();
  }
}

std::string encoded(const std::string& bytes) {
  return absl::Base64Escape(bytes);
}

std::string decoded_digest(const std::string& text) {
  std::string bytes;
  require(absl::Base64Unescape(text, &bytes) && bytes.size() == SHA256_DIGEST_LENGTH);
  return bytes;
}

/// SASLprep, which makes the spellings of one password agree.
std::string prepared(std::string_view password) {
  // Normalising one character gives at most this many.
  constexpr int32_t kMostGrowth = 18;
  const auto text =
      icu::UnicodeString::fromUTF8({password.data(), static_cast<int32_t>(password.size())});
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUStringPrepProfilePointer profile(
      usprep_openByType(USPREP_RFC4013_SASLPREP, &status));
  std::u16string units(static_cast<size_t>(text.length()) * kMostGrowth, u'\0');
  const int32_t length =
      usprep_prepare(profile.getAlias(), text.getBuffer(), text.length(), units.data(),
                     static_cast<int32_t>(units.size()), USPREP_DEFAULT, nullptr, &status);
  if (U_FAILURE(status) != 0 || length == 0) {
    fail(Code::kBadValue,
         "a password must not be empty, or hold characters that SASLprep forbids, such as controls "
         "and emoji");
  }
  std::string result;
  return icu::UnicodeString(units.data(), length).toUTF8String(result);
}

/// Takes "NAME=value," from the front of `message`, and gives the value.
std::string take_attribute(std::string_view& message, std::string_view name_and_equals) {
  require(message.starts_with(name_and_equals));
  const std::string_view attribute = message.substr(0, message.find(','));
  message.remove_prefix(std::min(attribute.size() + 1, message.size()));
  return std::string(attribute.substr(name_and_equals.size()));
}

}  // namespace

void fail_login() {
  fail(Code::kAuthenticationFailed, "Authentication failed.");
}

Credentials make_credentials(std::string_view password) {
  if (password.size() > kLongestMessage) {
    fail(Code::kBadValue, "a password may have up to {} bytes", kLongestMessage);
  }
  const std::string salt = random_bytes(kSaltBytes);
  const std::string salted = stretch(prepared(password), salt);
  return {kIterations, encoded(salt), encoded(hash(sign(salted, "Client Key"))),
          encoded(sign(salted, "Server Key"))};
}

Credentials make_decoy(std::string_view name) {
  static const std::string secret = random_bytes(SHA256_DIGEST_LENGTH);
  const std::string key = encoded(random_bytes(SHA256_DIGEST_LENGTH));
  return {kIterations, encoded(sign(secret, name).substr(0, kSaltBytes)), key, key};
}

Exchange::Exchange(std::string_view client_first) : header_(client_first.substr(0, 3)) {
  // No channel binding, and no acting for another user.
  require(client_first.size() <= kLongestMessage && (header_ == "n,," || header_ == "y,,"));
  client_first.remove_prefix(header_.size());
  transcript_ = client_first;
  user_ = absl::StrReplaceAll(take_attribute(client_first, "n="), {{"=2C", ","}, {"=3D", "="}});
  nonce_ = take_attribute(client_first, "r=") + encoded(random_bytes(kNonceBytes));
}

std::string Exchange::challenge(Credentials credentials) {
  credentials_ = std::move(credentials);
  std::string message =
      fmt::format("r={},s={},i={}", nonce_, credentials_.salt, credentials_.iterations);
  transcript_.append(",").append(message);
  return message;
}

std::string Exchange::verify(std::string_view client_final) const {
  const size_t proof_start = client_final.rfind(",p=");
  require(proof_start != std::string_view::npos);
  std::string_view attributes = client_final.substr(0, proof_start);
  const std::string signed_text = fmt::format("{},{}", transcript_, attributes);
  require(take_attribute(attributes, "c=") == encoded(header_));
  require(take_attribute(attributes, "r=") == nonce_);

  const std::string stored_key = decoded_digest(credentials_.stored_key);
  std::string client_key = decoded_digest(std::string(client_final.substr(proof_start + 3)));
  std::ranges::transform(client_key, sign(stored_key, signed_text), client_key.begin(),
                         std::bit_xor<char>());
  require(CRYPTO_memcmp(hash(client_key).data(), stored_key.data(), stored_key.size()) == 0);
  return "v=" + encoded(sign(decoded_digest(credentials_.server_key), signed_text));
}

}  // namespace sheaf::commands::scram
