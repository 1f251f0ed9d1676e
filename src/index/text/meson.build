core_sources += files(
  'analyzer.cpp',
  'language.cpp',
  'postings.cpp',
  'scorer.cpp',
  'search.cpp',
  'text_index.cpp',
  'text_query.cpp',
  'text_spec.cpp',
)
core_dependencies += [dependency('icu-uc'), compiler.find_library('stemmer')]
