test_support_sources += files(
  'main.cpp',
  'process.cpp',
  'temporary_directory.cpp',
)
