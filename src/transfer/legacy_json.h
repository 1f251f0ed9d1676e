#pragma once

#include <string>
#include <string_view>

/// The notation of MongoDB's old shell and tools: `{_id: ObjectId('…'), at: ISODate("…")}`.
namespace sheaf::transfer {

/// What a search for the end of an object found. Neither member is set if the text ended first.
struct ObjectEnd {
  size_t length = 0;
  bool is_broken = false;
};

/// `text` starts with the object's opening brace.
ObjectEnd find_legacy_object_end(std::string_view text);

/// The same object in Extended JSON. Throws a Fault for a word that the notation lacks.
std::string modernize_json(std::string_view text);

}  // namespace sheaf::transfer
