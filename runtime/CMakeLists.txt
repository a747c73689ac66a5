foreach(header bits/stdio.h errno.h mpi.h smpi/smpi.h)
    configure_file(${PROJECT_SOURCE_DIR}/include/${header} ${RANKFOLD_INCLUDE_DIR}/${header} COPYONLY)
endforeach()

file(GLOB generator_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tools/bindings/*.py)
set(generator_inputs ${CMAKE_CURRENT_SOURCE_DIR}/api/functions.txt ${PROJECT_SOURCE_DIR}/include/mpi.h)
set(bindings ${RANKFOLD_INCLUDE_DIR}/mpi_functions.h ${RANKFOLD_INCLUDE_DIR}/mpif.h api_functions.h entry_points.c
             fortran_entry_points.c mpi.f90)
add_custom_command(OUTPUT ${bindings} DEPENDS ${generator_files} ${generator_inputs} VERBATIM
                   COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/tools/bindings/generate.py ${generator_inputs}
                           ${RANKFOLD_INCLUDE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
add_custom_target(bindings DEPENDS ${bindings})

if(GFORTRAN)
    # gfortran leaves a module file as it is when its contents would not change.
    add_custom_command(OUTPUT ${RANKFOLD_INCLUDE_DIR}/mpi.mod DEPENDS bindings mpi.f90 VERBATIM
                       COMMAND ${GFORTRAN} -fsyntax-only -J${RANKFOLD_INCLUDE_DIR} mpi.f90
                       COMMAND ${CMAKE_COMMAND} -E touch ${RANKFOLD_INCLUDE_DIR}/mpi.mod)
    add_custom_target(fortran_module ALL DEPENDS ${RANKFOLD_INCLUDE_DIR}/mpi.mod)
endif()

# The layers, each of which includes only those after it.
foreach(layer start observe trace fortran api mpi rank model platform engine base)
    file(GLOB_RECURSE ${layer}_sources CONFIGURE_DEPENDS ${layer}/*.c ${layer}/*.S)
endforeach()

# The tools use this too, so it has no sanitizers.
add_library(base STATIC ${base_sources})
target_include_directories(base PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(base PUBLIC m)

# What knows nothing of ranks or MPI, and so can be tested without them.
add_library(simulation OBJECT ${model_sources} ${platform_sources} ${engine_sources} ${base_sources})
target_include_directories(simulation PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(simulation PUBLIC EXPAT::EXPAT m sanitizers)

add_library(rankfold SHARED ${start_sources} ${observe_sources} ${trace_sources} ${fortran_sources} ${api_sources}
                            ${mpi_sources} ${rank_sources} entry_points.c fortran_entry_points.c)
add_dependencies(rankfold bindings)
target_include_directories(rankfold PRIVATE ${RANKFOLD_INCLUDE_DIR} ${CMAKE_CURRENT_BINARY_DIR} ${VALGRIND_INCLUDE_DIR}
                                            ${ARCHIVE_INCLUDE_DIR})
target_link_libraries(rankfold PRIVATE simulation)
target_compile_options(rankfold PRIVATE -fno-plt -fno-semantic-interposition)
# The unwinder is for crashes, when it is too late to load one.
target_link_options(rankfold PRIVATE LINKER:-z,defs -static-libgcc)
set_source_files_properties(rank/symbols.c PROPERTIES COMPILE_DEFINITIONS RANKFOLD_SYMBOLIZER="${SYMBOLIZER}")
# These call MPI_* by name, for profilers. Bound lazily, the names cost a C program nothing at its start.
set_source_files_properties(fortran_entry_points.c PROPERTIES COMPILE_OPTIONS "-fplt;-fno-lto")
set_target_properties(rankfold PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set_target_properties(simulation rankfold PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${RANKFOLD_IPO})
set_source_files_properties(mpi/kernels.c PROPERTIES COMPILE_OPTIONS "-fwrapv;-fopenmp-simd")
if(RANKFOLD_IPO)
    # The path of a message is many middling functions, whose calls would be a twentieth of its instructions.
    set(inlining --param=max-inline-insns-auto=80 --param=inline-unit-growth=100 --param=early-inlining-insns=20)
    target_compile_options(rankfold PRIVATE ${inlining})
    target_compile_options(simulation PRIVATE ${inlining})
endif()
