core_sources += files(
  'data_file.cpp',
  'entry_cursor.cpp',
  'environment.cpp',
  'format.cpp',
  'lmdb.cpp',
  'page_reader.cpp',
  'record_cursor.cpp',
  'store.cpp',
  'stored_entries.cpp',
  'transaction.cpp',
  'write_queue.cpp',
)
core_dependencies += [dependency('lmdb')]
core_dependencies += dependency('libcrypto')
