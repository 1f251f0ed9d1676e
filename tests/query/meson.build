test_programs += {'name': 'query', 'sources': files('every_plan_test.cpp', 'planner_test.cpp')}
