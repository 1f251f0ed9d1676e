#include "transfer/export.h"

#include "transfer/pipeline.h"

namespace sheaf::transfer {
namespace {

struct Printout {
  Batch batch;
  /// The text of each slice, with a separator before every document.
  std::vector<std::string> texts = std::vector<std::string>(usual_slices());
};

}  // namespace

uint64_t export_text(Cursor cursor, const ExportFormat& format, OutputStream& output,
                     Console& console) {
  const ExportFormat::Frame frame = format.frame();
  const auto format_slice = [&](Printout& printout, size_t slice) {
    // Neighbouring strings share a cache line, so each thread works on one of its own.
    std::string text = std::move(printout.texts[slice]);
    text.clear();
    for (const bson::View document : printout.batch.slice(slice, printout.texts.size())) {
      format.append(text.append(frame.separator), document);
    }
    printout.texts[slice] = std::move(text);
  };
  uint64_t count = 0;
  size_t unwanted = frame.separator.size();
  const auto write = [&](const Printout& printout) {
    for (const std::string_view text : printout.texts) {
      const std::string_view wanted = text.substr(text.empty() ? 0 : std::exchange(unwanted, 0));
      output.is_terminal() ? output.write(printable(wanted, "\n\t")) : output.write(wanted);
    }
    console.progress(count += printout.batch.documents.size());
  };

  output.write(frame.opening);
  run_pipeline<Printout>(
      usual_slices(),
      [&](Printout& printout, const Printout& /*previous*/) { return cursor.read(printout.batch); },
      format_slice, write);
  output.write(frame.closing);
  output.finish();
  return count;
}

}  // namespace sheaf::transfer
