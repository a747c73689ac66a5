"""Commands for the ranks of a simulation. `smpirun -gdb` loads this, with every module swapped, so gdb finds the
running rank's globals where it expects them. Other ranks are shown by lending them the registers and the globals."""
import struct
from contextlib import contextmanager
from typing import Iterator, Optional

import gdb

# As runtime/rank/switch.S leaves them on the stack, after one word of floating-point modes.
SAVED_REGISTERS = ("r15", "r14", "r13", "r12", "rbx", "rbp", "rip")
RANKS_LISTED = 50


def read(address: int, length: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, length))


def words(address: int, count: int) -> tuple[int, ...]:
    return struct.unpack(f"{count}Q", read(address, 8 * count))


def exported(name: str, count: int) -> tuple[int, ...]:
    if not gdb.selected_inferior().pid:
        raise gdb.GdbError("The simulation is not running.")
    return words(int(gdb.parse_and_eval(f"(unsigned long)&{name}")), count)


class Simulation:
    def __init__(self) -> None:
        ranks, active, id_offset, self.stack_offset, self.exit_offset = exported("__rankfold_debug_ranks", 5)
        self.table, self.count = words(ranks, 2)
        address = words(active, 1)[0]
        self.running: int = struct.unpack("i", read(address + id_offset, 4))[0] if address else -1

    def address(self, rank: int) -> int:
        if not 0 <= rank < self.count:
            raise gdb.GdbError(f"There is no rank {rank} among {self.count}.")
        return words(self.table + 8 * rank, 1)[0]

    def stack_pointer(self, rank: int) -> int:
        return words(self.address(rank) + self.stack_offset, 1)[0]

    def absence(self, rank: int) -> Optional[str]:
        if read(self.address(rank) + self.exit_offset, 1)[0]:
            return "has exited"
        return None if self.stack_pointer(rank) else "has not started"

    def is_on_its_stack(self, rank: int) -> bool:
        """The running rank may also have blocked, with the engine at work on the process's own stack."""
        return rank == self.running and not any(frame.name() == "__libc_start_main_impl" for frame in frames())


def frames() -> Iterator[gdb.Frame]:
    frame: Optional[gdb.Frame] = gdb.newest_frame()
    while frame:
        yield frame
        frame = frame.older()


def set_registers(values: dict[str, int]) -> None:
    for name, value in values.items():
        gdb.newest_frame().select()
        gdb.execute(f"set var ${name} = {value}")


@contextmanager
def registers_of(simulation: Simulation, rank: int) -> Iterator[None]:
    if simulation.is_on_its_stack(rank):
        yield
        return
    stack_pointer = simulation.stack_pointer(rank) + 8
    lent = dict(zip(SAVED_REGISTERS, words(stack_pointer, len(SAVED_REGISTERS))))
    lent["rsp"] = stack_pointer + 8 * len(SAVED_REGISTERS)
    own = {name: int(gdb.newest_frame().read_register(name)) for name in lent}
    try:
        set_registers(lent)
        yield
    finally:
        set_registers(own)


def exchange(areas: list[tuple[int, int, int]]) -> None:
    for live, parked, length in areas:
        contents = read(live, length)
        gdb.selected_inferior().write_memory(live, read(parked, length))
        gdb.selected_inferior().write_memory(parked, contents)


@contextmanager
def globals_of(simulation: Simulation, rank: int) -> Iterator[None]:
    vector, area_bytes = exported("__rankfold_debug_swaps", 2)
    first, count = words(vector, 2)
    areas = []
    for index in range(count):
        start, end, parked, shifts, owner = words(first + index * area_bytes, 5)
        if owner != simulation.address(rank):
            shift = words(words(shifts, 1)[0] + 8 * rank, 1)[0]
            areas.append((start, (parked + shift) % 2**64, end - start))
    exchange(areas)
    try:
        yield
    finally:
        exchange(areas)


def program_frame() -> tuple[Optional[str], gdb.Frame]:
    """The MPI call that the rank is in, if any, and the innermost frame of its own code."""
    call = None
    for frame in frames():
        library = gdb.solib_name(frame.pc()) or ""
        if "librankfold" not in library and not library.startswith(("/lib", "/usr/lib")):
            return call, frame
        name = frame.name() or ""
        call = name.removeprefix("P") if name.startswith(("MPI_", "PMPI_")) else call
    return call, gdb.newest_frame()


def whereabouts(simulation: Simulation, rank: int) -> str:
    with registers_of(simulation, rank):
        call, frame = program_frame()
        line = frame.find_sal()
        place = f" at {line.symtab.filename}:{line.line}" if line.symtab else ""
        return f"{f'in {call}, from' if call else 'in'} {frame.name() or '??'}{place}"


class InfoRanks(gdb.Command):
    """List the ranks and where each is. A star marks the one that is running.
Usage: info ranks [FIRST [LAST]]"""

    def invoke(self, argument: str, from_tty: bool) -> None:
        simulation = Simulation()
        bounds = [int(gdb.parse_and_eval(word)) for word in argument.split()]
        first = bounds[0] if bounds else 0
        end = min(bounds[1] + 1 if len(bounds) > 1 else first + RANKS_LISTED, simulation.count)
        selected = gdb.selected_frame().level()
        for rank in range(first, end):
            mark = "*" if rank == simulation.running else " "
            print(f"{mark} rank {rank} {simulation.absence(rank) or whereabouts(simulation, rank)}")
        if len(bounds) < 2 and end < simulation.count:
            print(f"  and {simulation.count - end} more: info ranks {end}")
        gdb.execute(f"select-frame level {selected}")


class Rank(gdb.Command):
    """Run a command, backtrace by default, with the stack and the globals of a rank.
Usage: rank N [COMMAND]
The command starts in the innermost frame of the program's own code, and must not resume the program."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        simulation = Simulation()
        number, _, command = argument.partition(" ")
        rank = int(gdb.parse_and_eval(number)) if number else simulation.running
        if absence := simulation.absence(rank):
            raise gdb.GdbError(f"Rank {rank} {absence}.")
        selected = gdb.selected_frame().level()
        try:
            with globals_of(simulation, rank), registers_of(simulation, rank):
                program_frame()[1].select()
                gdb.execute(command or "backtrace")
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from error
        finally:
            gdb.execute(f"select-frame level {selected}")


class RunningRank(gdb.Function):
    """The rank that is running, as in: break solve if $rank() == 3"""

    def invoke(self, *arguments: gdb.Value) -> int:
        return Simulation().running


def announce(event: gdb.StopEvent) -> None:
    try:
        if (rank := Simulation().running) >= 0:
            print(f"[rank {rank}]")
    except (gdb.error, gdb.GdbError):
        pass  # the runtime is not loaded yet


InfoRanks("info ranks", gdb.COMMAND_STATUS)
Rank("rank", gdb.COMMAND_STACK)
RunningRank("rank")
gdb.events.stop.connect(announce)
gdb.execute("handle SIG61 nostop noprint pass", to_string=True)  # how a rank's threads are paused
gdb.execute("set print thread-events off")
