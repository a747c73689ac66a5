# With heat.c beside this file, and Rankfold's commands in PATH:
#   CC=smpicc cmake -S . -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo
#   cmake --build build
#   cmake --build build --target baseline    # once; commit baseline.json
#   ctest --test-dir build --output-on-failure
cmake_minimum_required(VERSION 4.4)
project(Heat C)
find_package(Rankfold REQUIRED)
enable_testing()

string(APPEND CMAKE_C_FLAGS " --smpi-count")
add_executable(heat heat.c)

set(baseline ${PROJECT_SOURCE_DIR}/baseline.json)
add_custom_target(baseline COMMAND Rankfold::smpirun -np 64 --json ${baseline} $<TARGET_FILE:heat> VERBATIM)

smpi_add_test(NAME heat-check RANKS 8 OPTIONS --check --timeout 10m COMMAND heat)
smpi_add_test(NAME heat-explore RANKS 8 OPTIONS --explore 10 --timeout 10m COMMAND heat)
smpi_add_test(NAME heat-time RANKS 64 OPTIONS --baseline ${baseline} --tolerance 2% --timeout 10m --json summary.json
              COMMAND heat)
