test_support_sources += files(
  'child_process.cpp',
  'main.cpp',
  'process.cpp',
  'temporary_directory.cpp',
  'test_database.cpp',
)
