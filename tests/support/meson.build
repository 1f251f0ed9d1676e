test_support_sources += files(
  'main.cpp',
  'temporary_directory.cpp',
)
