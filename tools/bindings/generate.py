#!/usr/bin/env python3
"""Turn the table of MPI signatures into the C and Fortran bindings.

    generate.py TABLE MPI_H PUBLIC_FOLDER PRIVATE_FOLDER
"""
import sys
from pathlib import Path

import c_binding
import fortran_binding
import fortran_headers
from table import entries_of, read_rows


def main(table: str, mpi_h: str, public: str, private: str) -> None:
    rows = list(read_rows(Path(table)))
    entries = [entry for row in rows for entry in entries_of(row)]
    routines = [fortran_binding.Routine(entry) for entry in entries
                if not entry.is_large and not entry.row.options.keys() & {"c_only", "tool"}]
    Path(public, "mpi_functions.h").write_text(c_binding.prototypes(entries))
    Path(private, "api_functions.h").write_text(c_binding.api_prototypes(rows))
    Path(private, "entry_points.c").write_text(c_binding.entry_points(entries))
    Path(private, "fortran_entry_points.c").write_text(fortran_binding.entry_points(routines))
    header = Path(mpi_h).read_text()
    Path(public, "mpif.h").write_text(fortran_headers.include_file(header, routines))
    Path(private, "mpi.f90").write_text(fortran_headers.module(header, routines))


if __name__ == "__main__":
    main(*sys.argv[1:])
