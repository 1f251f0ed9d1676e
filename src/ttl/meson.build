core_sources += files(
  'sweeper.cpp',
)
