"""mpif.h and the module mpi, whose constants are those of mpi.h."""
import re

from fortran_binding import CHOICE, Routine
from table import NOTICE

RESULTS = {"double": "real(8)", "Aint": "integer(8)"}

# In the order of `struct sentinels` in runtime/fortran/fortran.h.
SENTINELS = {"MPI_STATUS_IGNORE": "integer(4) :: {}(8)", "MPI_STATUSES_IGNORE": "integer(4) :: {}(8, 1)",
             "MPI_BOTTOM": "integer(4) :: {}", "MPI_ERRCODES_IGNORE": "integer(4) :: {}(1)",
             "MPI_ARGV_NULL": "character(4) :: {}(1)", "MPI_ARGVS_NULL": "character(4) :: {}(1, 1)",
             "MPI_IN_PLACE": "integer(4) :: {}", "MPI_BUFFER_AUTOMATIC": "integer(4) :: {}",
             "MPI_UNWEIGHTED": "integer(4) :: {}(1)", "MPI_WEIGHTS_EMPTY": "integer(4) :: {}(1)"}
OWN_INTEGERS = {"MPI_STATUS_SIZE": 8, "MPI_SOURCE": 1, "MPI_TAG": 2, "MPI_ERROR": 3, "MPI_INTEGER_KIND": 4,
                "MPI_ADDRESS_KIND": 8, "MPI_OFFSET_KIND": 8, "MPI_COUNT_KIND": 8}

EXTRA_INTERFACES = """\
subroutine MPI_Sizeof(x, size, ierror) bind(c, name="__rankfold_sizeof")
  use iso_c_binding, only: c_int
  type(*), dimension(..) :: x
  integer(c_int) :: size, ierror
end subroutine
subroutine MPI_F_sync_reg(buf)
  !GCC$ ATTRIBUTES NO_ARG_CHECK :: buf
  type(*) :: buf(*)
end subroutine
"""


def declarations(header: str) -> list[str]:
    integers = dict(OWN_INTEGERS)
    lines = []
    for name, cast, value in re.findall(r"^#define (MPI_\w+) \(?(?:\((\w+[ *]*)\))?\(?(-?\w+)\)*$", header, re.MULTILINE):
        if name.endswith("_FN"):
            lines.append(f"external :: {name}")
        elif cast == "MPI_Offset":
            lines.append(f"integer(8), parameter :: {name} = {value}")
        elif "*" not in cast and not name.startswith("MPI_T_"):
            # A string needs no room for a null byte.
            integers[name] = integers[value] if value in integers else int(value, 0) - name.startswith("MPI_MAX_")
    lines += [f"integer(4), parameter :: {name}={value}" for name, value in integers.items()]
    lines += [f"logical, parameter :: {name}=.false."
              for name in ("MPI_SUBARRAYS_SUPPORTED", "MPI_ASYNC_PROTECTS_NONBLOCKING")]
    for name, declared in SENTINELS.items():
        lines += [declared.format(name), f"common /mpi_sentinels/ {name}"]
    return [*lines, "save /mpi_sentinels/"]


def include_file(header: str, routines: list[Routine]) -> str:
    """Valid in both fixed and free form."""
    functions = [f"{RESULTS[routine.result]}, external :: {prefix}{routine.entry.name}"
                 for routine in routines if routine.result for prefix in ("", "P")]
    return f"! {NOTICE}\n" + "".join(f"      {line}\n" for line in declarations(header) + functions)


def interface(routine: Routine, prefix: str) -> str:
    unit = "function" if routine.result else "subroutine"
    names = ", &\n    ".join(name for name, _ in routine.dummies)
    lines = [f"{RESULTS.get(routine.result or '', '')} {unit} {prefix}{routine.entry.name}({names})".lstrip()]
    for name, declared in routine.dummies:
        lines += [f"  !GCC$ ATTRIBUTES NO_ARG_CHECK :: {name}"] * (declared == CHOICE.format(name)) + [f"  {declared}"]
    return "\n".join([*lines, f"end {unit}\n"])


def module(header: str, routines: list[Routine]) -> str:
    return (f"! {NOTICE}\nmodule mpi\nimplicit none\n" + "".join(f"{line}\n" for line in declarations(header))
            + "interface\n" + "".join(interface(routine, prefix) for routine in routines for prefix in ("", "P"))
            + EXTRA_INTERFACES + "end interface\nend module\n")
