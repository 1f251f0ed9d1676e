test_programs += {
  'name': 'transfer',
  'sources': files(
    'dump_test.cpp',
    'export_test.cpp',
    'import_test.cpp',
    'reference_test.cpp',
    'workspace.cpp',
  ),
  'dependencies': [client],
  'depends': [sheaf],
}
