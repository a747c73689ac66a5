# find_package(Rankfold) gives:
#
#   Rankfold::MPI       to link, for a target that the plain compiler builds
#   Rankfold::smpirun
#   smpi_add_test(NAME name RANKS n [PLATFORM file] [HOSTFILE file] [OPTIONS flag...] [WORKING_DIRECTORY dir]
#                 COMMAND target-or-program [argument...])
get_filename_component(Rankfold_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET Rankfold::MPI)
    add_library(Rankfold::MPI SHARED IMPORTED)
    set_target_properties(Rankfold::MPI PROPERTIES
        IMPORTED_LOCATION "${Rankfold_PREFIX}/lib/librankfold.so"
        INTERFACE_INCLUDE_DIRECTORIES "${Rankfold_PREFIX}/include/rankfold"
        INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:Fortran>:-fallow-argument-mismatch>")
    add_executable(Rankfold::smpirun IMPORTED)
    set_target_properties(Rankfold::smpirun PROPERTIES IMPORTED_LOCATION "${Rankfold_PREFIX}/bin/smpirun")
endif()

function(smpi_add_test)
    cmake_parse_arguments(PARSE_ARGV 0 test "" "NAME;RANKS;PLATFORM;HOSTFILE;WORKING_DIRECTORY" "OPTIONS;COMMAND")
    if(test_UNPARSED_ARGUMENTS OR NOT DEFINED test_NAME OR NOT DEFINED test_RANKS OR NOT DEFINED test_COMMAND)
        message(FATAL_ERROR "usage: smpi_add_test(NAME name RANKS n [PLATFORM file] [HOSTFILE file] [OPTIONS flag...] "
                            "[WORKING_DIRECTORY dir] COMMAND target-or-program [argument...])")
    endif()
    foreach(file PLATFORM HOSTFILE)
        if(DEFINED test_${file})
            get_filename_component(path "${test_${file}}" ABSOLUTE)
            string(TOLOWER -${file} flag)
            list(APPEND test_OPTIONS ${flag} "${path}")
        endif()
    endforeach()
    if(NOT DEFINED test_WORKING_DIRECTORY)
        set(test_WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
    endif()
    list(POP_FRONT test_COMMAND program)
    if(TARGET "${program}")
        set(program "$<TARGET_FILE:${program}>")
    endif()
    add_test(NAME "${test_NAME}" WORKING_DIRECTORY "${test_WORKING_DIRECTORY}"
             COMMAND Rankfold::smpirun -np ${test_RANKS} ${test_OPTIONS} "${program}" ${test_COMMAND})
endfunction()
