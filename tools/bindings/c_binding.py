"""C prototypes and entry points. An entry point opens the call envelope and forwards to a hand-written api_* function."""
import re

from table import NOTICE, Entry, Row

OPENING = f"/* {NOTICE} */\n"


def signature(entry: Entry, prefix: str = "") -> str:
    row = entry.row
    declared = [text.format(each.name) for each in row.parameters if (text := entry.declaration_of(each.kind))]
    returned = (row.returned and row.returned.usual) or "int {}"
    return returned.format(f"{prefix}{entry.name}({', '.join([*declared, *entry.form.extra]) or 'void'})")


def body(entry: Entry) -> str:
    row = entry.row
    passed = [row.options["with"]] if "with" in row.options else []
    passed += [each.kind.passed.format(each.name) if entry.declaration_of(each.kind) else each.kind.absent
               for each in row.parameters if each.kind.inner]
    if row.returned:
        return f"    return {row.target}({', '.join(passed)});\n"
    scope = "ANYTIME" if "anytime" in row.options else "LOCAL" if "local" in row.options else "COMMUNICATES"
    fields = [f'.name = "{entry.name}"', f".form = {entry.form.constant}", f".is_large = {int(entry.is_large)}"]
    fields += [".{0} = {0}".format(re.split(r"\W+", extra)[-1]) for extra in entry.form.extra]
    return (f"    struct call call = {{{', '.join(fields)}}};\n"
            f"    call_enter(&call, CALL_{scope});\n"
            f"    return call_leave(&call, {row.target}({', '.join(['&call', *passed])}));\n")


def api_prototype(row: Row) -> str:
    declared = [] if row.returned else ["struct call *call"]
    declared += ["int variant"] if "with" in row.options else []
    declared += [each.kind.inner.format(each.name) for each in row.parameters if each.kind.inner]
    returned = (row.returned and row.returned.inner) or "int {}"
    return returned.format(f"{row.target}({', '.join(declared) or 'void'})") + ";\n"


def prototypes(entries: list[Entry]) -> str:
    return OPENING + "".join(f"{signature(entry, prefix)};\n" for prefix in ("", "P") for entry in entries)


def api_prototypes(rows: list[Row]) -> str:
    by_target = {row.target: api_prototype(row) for row in reversed(rows)}
    return OPENING + "#pragma once\n\n" + "".join(sorted(by_target.values()))


def entry_points(entries: list[Entry]) -> str:
    return OPENING + '#include "api/api.h"\n' + "".join(
        f"\nEXPORT {signature(entry, 'P')}\n{{\n{body(entry)}}}\n"
        f'EXPORT {signature(entry)} __attribute__((weak, alias("P{entry.name}")));\n' for entry in entries)
