test_programs += {
  'name': 'commands',
  'sources': files(
    'cursor_test.cpp',
    'expiry_test.cpp',
    'index_build_test.cpp',
    'profile_test.cpp',
    'scenario_test.cpp',
    'transaction_test.cpp',
  ),
}
