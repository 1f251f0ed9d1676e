test_programs += {
  'name': 'durability',
  'sources': files(
    'care_test.cpp',
    'damage_test.cpp',
    'faulty_disk.cpp',
    'format_test.cpp',
    'kill_test.cpp',
    'limits_test.cpp',
    'power_cut_test.cpp',
    'workload.cpp',
  ),
  'depends': [sheaf],
}
