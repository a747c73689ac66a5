add_library(tool STATIC common/installation.c)
target_include_directories(tool PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${ELF_INCLUDE_DIR})
target_link_libraries(tool PUBLIC base)

add_executable(smpirun smpirun/job.c smpirun/main.c smpirun/program.c smpirun/supervisor.c)
target_link_libraries(smpirun PRIVATE tool ${ELF_LIBRARY})

foreach(program describe replay)
    add_executable(${program} ${program}/main.c)
    target_link_libraries(${program} PRIVATE rankfold sanitizers)
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${RANKFOLD_LIBEXEC_DIR})
endforeach()
find_library(JANSSON_LIBRARY jansson REQUIRED)
target_sources(describe PRIVATE describe/variables.c)
target_include_directories(describe PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${RANKFOLD_INCLUDE_DIR})
target_link_libraries(describe PRIVATE ${JANSSON_LIBRARY})

add_executable(rewrite smpicc/rewrite/buffers.c smpicc/rewrite/main.c smpicc/rewrite/pointers.c smpicc/rewrite/sites.c
                       smpicc/rewrite/tokens.c smpicc/rewrite/uses.c ${PROJECT_SOURCE_DIR}/runtime/mpi/scalars.c
                       ${PROJECT_SOURCE_DIR}/runtime/mpi/check/c_type.c)
add_dependencies(rewrite bindings)
target_include_directories(rewrite PRIVATE ${RANKFOLD_INCLUDE_DIR})
target_include_directories(rewrite SYSTEM PRIVATE ${CLANG_INCLUDE_DIR})
target_link_libraries(rewrite PRIVATE tool ${CLANG_LIBRARY})
set_target_properties(rewrite PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${RANKFOLD_LIBEXEC_DIR})

add_library(module_glue OBJECT smpicc/module_glue.c)
target_link_libraries(module_glue PRIVATE tool)
add_custom_command(OUTPUT ${RANKFOLD_LIBEXEC_DIR}/module_glue.o DEPENDS module_glue $<TARGET_OBJECTS:module_glue>
                   COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_OBJECTS:module_glue> ${RANKFOLD_LIBEXEC_DIR}/module_glue.o
                   VERBATIM)
add_custom_target(smpicc_files DEPENDS ${RANKFOLD_LIBEXEC_DIR}/module_glue.o rewrite rankfold)

add_executable(smpicc smpicc/arguments.c smpicc/audit.c smpicc/command.c smpicc/compile.c smpicc/count.c
                      smpicc/filter.c smpicc/language.c smpicc/link.c smpicc/main.c smpicc/object.c smpicc/seal.c)
target_link_libraries(smpicc PRIVATE tool ${ELF_LIBRARY})
add_dependencies(smpicc smpicc_files)
if(RANKFOLD_SANITIZE)
    target_compile_definitions(smpicc PRIVATE RANKFOLD_SANITIZERS="${RANKFOLD_SANITIZERS}")
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.68)
add_executable(survey survey/audit.c survey/drawing.c survey/inventory.c survey/main.c)
target_include_directories(survey PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(survey PRIVATE simulation PkgConfig::GLIB)
set_target_properties(survey PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${RANKFOLD_LIBEXEC_DIR}
                                        INTERPROCEDURAL_OPTIMIZATION ${RANKFOLD_IPO})
add_dependencies(smpirun survey)

file(GLOB supervise_sources CONFIGURE_DEPENDS supervise/*.c)
list(FILTER supervise_sources EXCLUDE REGEX "/(destination|growth|summary)\\.c$") # these are in `reporting`
add_executable(supervise ${supervise_sources})
target_link_libraries(supervise PRIVATE tool ${JANSSON_LIBRARY} PkgConfig::GLIB)
set_target_properties(supervise PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${RANKFOLD_LIBEXEC_DIR})
add_dependencies(smpirun supervise)

add_library(plot STATIC common/plot.c)
target_include_directories(plot PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(plot PUBLIC PkgConfig::GLIB m)

add_library(reporting STATIC supervise/destination.c supervise/growth.c supervise/summary.c)
target_link_libraries(reporting PUBLIC tool ${JANSSON_LIBRARY} PkgConfig::GLIB)
target_link_libraries(supervise PRIVATE reporting)

add_executable(smpireport smpireport/comparison.c smpireport/document.c smpireport/main.c smpireport/sample.c
                          smpireport/scaling.c smpireport/series.c)
target_link_libraries(smpireport PRIVATE plot reporting)

add_executable(smpicalibrate smpicalibrate/cluster.c smpicalibrate/curve.c smpicalibrate/fit.c smpicalibrate/main.c
                             smpicalibrate/measure.c smpicalibrate/model.c smpicalibrate/timings.c)
target_link_libraries(smpicalibrate PRIVATE plot reporting)
# Users' compilers build the benchmark. This target holds it to the project's warnings.
add_library(calibration_benchmark OBJECT smpicalibrate/benchmark.c)
target_include_directories(calibration_benchmark PRIVATE ${RANKFOLD_INCLUDE_DIR})
add_dependencies(calibration_benchmark bindings)
