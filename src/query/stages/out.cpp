#include "query/stages/out.h"

#include "query/stages/writing_stage.h"
#include "query/subquery.h"

namespace sheaf::query {
namespace {

class OutStage : public WritingStage {
 public:
  using WritingStage::WritingStage;

  void write(Spool& rows, const catalog::WriteTarget& target,
             const Execution& execution) const override {
    catalog::Writer writer(target, emptied(target), {.validate = !execution.bypasses_validation});
    bson::Builder scratch;
    while (const Row* row = rows.next()) {
      execution.interrupt().check();
      scratch.clear();
      writer.insert(catalog::prepare_for_insert(row->document, scratch));
    }
    writer.finish();
  }

 private:
  /// A collection without documents that has the options and the indexes of the one it replaces.
  catalog::CollectionPointer emptied(const catalog::WriteTarget& target) const {
    const catalog::CollectionPointer old = target.open_or_create(target_);
    if (old->options().cap) {
      fail(Code{17152}, "$out cannot replace the capped collection {}", target_.full());
    }
    auto definition = catalog::Definition::create(target.transaction, old->definition().options);
    for (const catalog::CollectionIndex& index : old->indexes()) {
      if (!index.is_on_id() && index.is_ready()) {
        definition.indexes.push_back(catalog::IndexDefinition::create(
            target.transaction, index.definition->specification, *definition.documents));
      }
    }
    target.catalog.replace(target.transaction, target_, definition);
    return target.catalog.get(target.transaction, target_);
  }
};

}  // namespace

void parse_out(bson::Field stage, const Parsing& parsing, Pipeline& pipeline) {
  pipeline.push_back(std::make_shared<OutStage>(
      stage, named_collection(stage.value, parsing, stage.name), *parsing.execution));
}

}  // namespace sheaf::query
