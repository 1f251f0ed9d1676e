test_programs += {'name': 'expr', 'sources': files('compatibility_test.cpp', 'limits_test.cpp')}
