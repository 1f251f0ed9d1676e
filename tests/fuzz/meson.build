executable(
  'sheaf-fuzz',
  'fuzz.cpp',
  '../support/temporary_directory.cpp',
  include_directories: '..',
  dependencies: wire,
  link_args: '-fsanitize=fuzzer',
)
