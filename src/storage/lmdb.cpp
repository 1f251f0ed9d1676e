#include "storage/lmdb.h"

#include <cerrno>

#include "base/error.h"

namespace sheaf::storage {
namespace {

struct Diagnosis {
  int status;
  Code code;
  const char* advice;
};

constexpr const char* kFreeSpace =
    "the disk is full or cannot be written; nothing was changed, and writes resume once it has "
    "room";
constexpr const char* kDamaged = "the store is damaged; run `sheaf check`";

constexpr Diagnosis kDiagnoses[] = {
    {ENOSPC, Code::kOutOfDiskSpace, kFreeSpace},
    {EDQUOT, Code::kOutOfDiskSpace, kFreeSpace},
    {EFBIG, Code::kOutOfDiskSpace, kFreeSpace},
    // LMDB reports a short write as EIO.
    {EIO, Code::kOutOfDiskSpace,
     "the disk is full or failing; writes resume once it has room, and if it has, run `sheaf "
     "check`"},
    {MDB_MAP_FULL, Code::kOutOfDiskSpace,
     "the store has reached 1 TiB, or the share of `ulimit -v` that this process may map"},
    {MDB_MAP_RESIZED, Code::kOutOfDiskSpace,
     "the store has outgrown the address space that this process may map; raise `ulimit -v`"},
    {MDB_TXN_FULL, Code::kTransactionTooLarge, "the write is too large; split it"},
    {MDB_READERS_FULL, Code::kOperationFailed, "too many reads are open on the store at once"},
    {MDB_PANIC, Code::kOutOfDiskSpace,
     "the disk failed while a commit was being written; open the store again to go on"},
    {MDB_CORRUPTED, Code::kDataCorruptionDetected, kDamaged},
    {MDB_PAGE_NOTFOUND, Code::kDataCorruptionDetected, kDamaged},
    {MDB_INCOMPATIBLE, Code::kDataCorruptionDetected, kDamaged},
    {MDB_CURSOR_FULL, Code::kDataCorruptionDetected, kDamaged},
    {MDB_BAD_TXN, Code::kDataCorruptionDetected, kDamaged},
    {MDB_KEYEXIST, Code::kDataCorruptionDetected, kDamaged},
    {MDB_NOTFOUND, Code::kDataCorruptionDetected, kDamaged},
};

}  // namespace

void fail_with_status(int status) {
  for (const Diagnosis& diagnosis : kDiagnoses) {
    if (diagnosis.status == status) {
      fail(diagnosis.code, "{} ({})", diagnosis.advice, mdb_strerror(status));
    }
  }
  fail(Code::kFileStreamFailed, "cannot use the store: {}", mdb_strerror(status));
}

}  // namespace sheaf::storage
