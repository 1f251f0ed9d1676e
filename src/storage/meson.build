core_sources += files(
  'copy.cpp',
  'data_file.cpp',
  'entry_cursor.cpp',
  'environment.cpp',
  'file_check.cpp',
  'format.cpp',
  'lmdb.cpp',
  'page_reader.cpp',
  'record_cursor.cpp',
  'store.cpp',
  'stored_entries.cpp',
  'transaction.cpp',
  'wreck.cpp',
  'write_queue.cpp',
)
core_dependencies += [dependency('lmdb')]
core_dependencies += dependency('libcrypto')
