#include "query/stages/keep_fields.h"

#include <algorithm>

#include "query/row_reader.h"

namespace sheaf::query {
namespace {

class KeepFieldsStream : public ExpandingStream {
 public:
  KeepFieldsStream(const KeepFieldsStage& stage, Execution& execution, StreamPointer input)
      : ExpandingStream(stage, execution, std::move(input)), fields_(stage.fields()) {}

 private:
  bool expand(const Row& row, Batch& batch, size_t /*wanted*/) override {
    batch.add_copy({fields_.keep(row.document, builder_), row.id, row.metadata});
    return true;
  }

  const FieldSet& fields_;
};

}  // namespace

FieldSet::FieldSet(const expr::Dependencies& needed) : keeps_all_(needed.whole_document) {
  for (const std::string& path : needed.paths) {
    names_.push_back(path.substr(0, path.find('.')));
  }
  std::ranges::sort(names_);
  names_.erase(std::unique(names_.begin(), names_.end()), names_.end());
}

bson::View FieldSet::keep(bson::View document, bson::Builder& scratch) const {
  if (keeps_all_) {
    return document;
  }
  scratch.clear();
  // A bit for each name that has been met, so that it can stop early even if a name is repeated.
  uint64_t met = 0;
  const uint64_t all = names_.size() < 63 ? (uint64_t{1} << names_.size()) - 1 : UINT64_MAX;
  for (auto next = document.begin(); met != all && next != bson::View::end(); ++next) {
    const bson::Field field = *next;
    if (const auto name = std::ranges::find(names_, field.name); name != names_.end()) {
      scratch.append(field);
      met |= uint64_t{1} << (name - names_.begin()) % 63;
    }
  }
  return scratch.view();
}

StreamPointer KeepFieldsStage::open(StreamPointer input, Execution& execution) const {
  return std::make_unique<KeepFieldsStream>(*this, execution, std::move(input));
}

void KeepFieldsStage::describe(bson::Builder& output) const {
  output.open_document("transformBy");
  for (const std::string& name : fields_.names()) {
    output.append(name, 1);
  }
  output.close();
}

}  // namespace sheaf::query
