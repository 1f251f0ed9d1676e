#include "query/planner/trial.h"

#include <algorithm>

namespace sheaf::query {
namespace {

constexpr size_t kHitsPerRead = 32;
/// Records whose ids are this close lie on the same page, or the next.
constexpr uint64_t kNearIds = 32;
/// A trial that has met no result is taken to have gone this part of the way to the first.
constexpr double kPartOfBarrenWalk = 0.1;

class Trial {
 public:
  Trial(const Request& request, const Candidate& candidate)
      : request_(request),
        execution_(*request.execution),
        evaluator_(execution_),
        records_(execution_.transaction(), request.collection->documents()),
        reader_(candidate.access ? candidate.access->open(false) : nullptr) {}

  /// Returns false once the walk has reached the limit or its end.
  bool step() {
    execution_.interrupt().check();
    std::array<storage::Record, kHitsPerRead> records;
    size_t count = 0;
    bool more = false;
    if (reader_) {
      index::Reading reading{execution_.transaction(), execution_.interrupt(), arena_};
      hits_.clear();
      more = reader_->read(reading, records.size(), hits_);
      for (const index::Hit& hit : hits_) {
        records.at(count++) = records_.get(hit.id);
      }
    } else {
      count = records_.read(unscanned_, records);
      more = !unscanned_.empty();
    }
    for (size_t position = 0; position < count && results < *request_.limit; ++position) {
      examine(records[position]);
    }
    return more && results < *request_.limit;
  }

  uint64_t examined = 0;
  uint64_t near = 0;
  uint64_t results = 0;

 private:
  void examine(const storage::Record& record) {
    const bson::View document(record.payload().data());
    ++examined;
    near += std::max(record.id, last_).value - std::min(record.id, last_).value < kNearIds ? 1 : 0;
    last_ = record.id;
    const auto holds = [&](const expr::FilterPointer& condition) {
      return condition->matches(document, evaluator_.begin());
    };
    try {
      results += std::ranges::all_of(request_.conditions, holds) ? 1 : 0;
    } catch (const Error&) {
      // Another plan may never meet this document, so only an interruption ends the query here.
      execution_.interrupt().check();
    }
  }

  const Request& request_;
  Execution& execution_;
  Evaluator evaluator_;
  storage::RecordCursor records_;
  /// Null for a scan.
  std::unique_ptr<index::Reader> reader_;
  storage::RecordRange unscanned_;
  std::vector<index::Hit> hits_;
  Arena arena_;
  storage::RecordId last_;
};

}  // namespace

bool can_try(const Request& request, const Candidate& candidate) {
  const bool walks = candidate.shape == Candidate::Shape::kScan
                         ? !candidate.blocks
                         : candidate.access && !candidate.access->is_blocking &&
                               !request.imagines(candidate.index);
  return walks && candidate.stops_at_limit(request) && !candidate.residual.empty();
}

void try_walk(const Request& request, Candidate& candidate, double most) {
  Trial trial(request, candidate);
  bool more = true;
  while (more && static_cast<double>(trial.examined) < most) {
    more = trial.step();
  }
  Figures& figures = candidate.figures;
  const double walked = static_cast<double>(trial.examined) / std::max(figures.hits, 1.0);
  const double met = std::max(static_cast<double>(trial.results), kPartOfBarrenWalk);
  figures.share = std::min(
      more ? std::max(figures.share, walked * static_cast<double>(*request.limit) / met) : walked,
      1.0);
  figures.is_clustered = trial.near * 2 > trial.examined;
}

}  // namespace sheaf::query
