#pragma once

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

namespace sheaf::index {

/// A condition on the terms that a match must have: all, or any, of some terms and further
/// conditions. The default requires nothing, which is always a safe answer.
template <typename Term>
struct Requirement {
  bool needs_all = true;
  std::vector<Term> terms;
  std::vector<Requirement> parts;

  static Requirement of(Term term) { return {true, {std::move(term)}, {}}; }
  /// What nothing satisfies, from which to start a list of alternatives.
  static Requirement impossible() { return {false, {}, {}}; }

  bool is_trivial() const { return needs_all && size() == 0; }
  size_t size() const { return terms.size() + parts.size(); }

  void require(Requirement other) { join(true, std::move(other)); }

  void allow(Requirement other) {
    if (other.is_trivial()) {
      *this = {};
    } else if (!is_trivial()) {
      join(false, std::move(other));
    }
  }

  template <typename Has>
  bool holds(const Has& has) const {
    const auto part_holds = [&](const Requirement& part) { return part.holds(has); };
    return needs_all ? std::ranges::all_of(terms, has) && std::ranges::all_of(parts, part_holds)
                     : std::ranges::any_of(terms, has) || std::ranges::any_of(parts, part_holds);
  }

  /// Replaces each term by the Requirement that `expand` gives for it.
  template <typename Expand>
  auto expanded(const Expand& expand) const -> std::invoke_result_t<Expand, const Term&> {
    std::invoke_result_t<Expand, const Term&> result{needs_all, {}, {}};
    const auto add = [&](auto part) {
      needs_all ? result.require(std::move(part)) : result.allow(std::move(part));
    };
    for (const Term& term : terms) {
      add(expand(term));
    }
    for (const Requirement& part : parts) {
      add(part.expanded(expand));
    }
    std::ranges::sort(result.terms);
    result.terms.erase(std::ranges::unique(result.terms).begin(), result.terms.end());
    return result;
  }

 private:
  /// A single term is both all and any of itself.
  bool can_join_as(bool all) const { return needs_all == all || size() == 1; }

  void join(bool all, Requirement other) {
    if (!can_join_as(all)) {
      Requirement inner = std::exchange(*this, {});
      parts.push_back(std::move(inner));
    }
    needs_all = all;
    if (other.can_join_as(all)) {
      std::ranges::move(other.terms, std::back_inserter(terms));
      std::ranges::move(other.parts, std::back_inserter(parts));
    } else {
      parts.push_back(std::move(other));
    }
  }
};

}  // namespace sheaf::index
