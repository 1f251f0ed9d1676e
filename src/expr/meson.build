core_sources += files(
  'collation.cpp',
  'expression.cpp',
  'filter.cpp',
  'filter_parser.cpp',
  'json_schema.cpp',
  'number.cpp',
  'operators/logic.cpp',
  'operators/special_forms.cpp',
  'path.cpp',
  'path_filter.cpp',
  'projection.cpp',
  'regex.cpp',
  'sort_order.cpp',
  'value_tests.cpp',
)
core_dependencies += [dependency('libpcre2-8'), dependency('icu-i18n'), dependency('icu-uc')]
