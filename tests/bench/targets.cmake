add_executable(engine_bench EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/engine_bench.c)
find_package(Threads REQUIRED)
target_link_libraries(engine_bench PRIVATE shaped_engine Threads::Threads)
