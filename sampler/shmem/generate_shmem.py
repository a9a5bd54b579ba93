#!/usr/bin/env python3
"""Write the wrappers and exports of OpenSHMEM 1.4's C calls: MPI_EXPORTS FOLDER."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

TYPES = {
    **{name: name for name in "float double char short int long".split()},
    **{f"u{name}": f"unsigned {name}" for name in "char short int long".split()},
    **{f"{sign}int{n}": f"std::{sign}int{n}_t" for sign in ("", "u") for n in (8, 16, 32, 64)},
    "longdouble": "long double",
    "schar": "signed char",
    "longlong": "long long",
    "ulonglong": "unsigned long long",
    "size": "std::size_t",
    "ptrdiff": "std::ptrdiff_t",
}
COMPLEX = {"complexf": "std::array<float, 2>", "complexd": "std::array<double, 2>"}
SIGNED = "int long longlong"
INTEGER = f"{SIGNED} uint ulong ulonglong"
BITWISE = f"{INTEGER} int32 int64 uint32 uint64"
WATCHED = f"{BITWISE} short ushort size ptrdiff"
REAL = "float double"
ORDERED = f"short {SIGNED} {REAL} longdouble"

BLOCK = "void* target, const void* source, std::size_t count"
STRIDED = "void* target, const void* source, long to_stride, long from_stride, std::size_t count"
SET = "int start, int log_stride, int size"


@dataclass(frozen=True)
class Shape:
    """In the names, {} stands for a type or a size. In the rest, T stands for the type."""

    names: str
    fillers: str
    parameters: str
    action: str
    result: str = "void"
    has_context_form: bool = False


def access(names: str, types: str, values: str, action: str, result: str = "void") -> Shape:
    parameters = ", ".join(filter(None, [values, "int pe"]))
    return Shape(names, types, parameters, action, result, has_context_form=True)


def collective(names: str, fillers: str, parameters: str, pattern: str, volume: str) -> Shape:
    root = "root" if "int root" in parameters else "0"
    action = f"Collective(Pattern::{pattern}, {{start, log_stride, size}}, {root}, {volume})"
    return Shape(names, fillers, f"{parameters}, long* sync", action)


ALL = " ".join(TYPES)
BITS = "8 16 32 64 128"
PUT = "Access(Direction::put, target, count * sizeof(T), pe)"
GET = "Access(Direction::get, source, count * sizeof(T), pe)"
WRITE = "Access(Direction::put, target, sizeof(T), pe)"
READ = "Access(Direction::get, source, sizeof(T), pe)"
ONE = "void* target, T value"
TWO = "void* target, T expected, T value"
REDUCE = f"void* target, const void* source, int count, {SET}, void* work"
CONDITION = "void* variable, int comparison, T value"
EACH = "count * sizeof(T)"

SHAPES = [
    Shape("init", "", "", "Start()"),
    Shape("init_thread", "", "int requested, int* provided", "Start()", "int"),
    Shape("=start_pes", "", "int unused", "Start()"),
    Shape("finalize", "", "", "Finish()"),
    Shape("global_exit", "", "int status", "Abort(status)"),
    Shape("malloc =shmalloc", "", "std::size_t bytes", "Collective(Pattern::memory)", "void*"),
    Shape("calloc align", "", "std::size_t first, std::size_t second",
          "Collective(Pattern::memory)", "void*"),
    Shape("realloc", "", "void* old, std::size_t bytes", "Collective(Pattern::memory)", "void*"),
    Shape("free =shfree", "", "void* old", "Collective(Pattern::memory)"),
    access("{}_put {}_put_nbi", ALL, BLOCK, PUT),
    access("put{} put{}_nbi", f"{BITS} mem", BLOCK, PUT),
    access("{}_get {}_get_nbi", ALL, BLOCK, GET),
    access("get{} get{}_nbi", f"{BITS} mem", BLOCK, GET),
    access("{}_iput", ALL, STRIDED, PUT),
    access("iput{}", BITS, STRIDED, PUT),
    access("{}_iget", ALL, STRIDED, GET),
    access("iget{}", BITS, STRIDED, GET),
    access("{}_p", ALL, ONE, WRITE),
    access("{}_g", ALL, "const void* source", READ, "T"),
    access("{}_atomic_fetch", f"{INTEGER} {REAL}", "const void* source", READ, "T"),
    access("{}_atomic_set", f"{INTEGER} {REAL}", ONE, WRITE),
    access("{}_atomic_swap", f"{INTEGER} {REAL}", ONE, WRITE, "T"),
    access("{}_atomic_compare_swap", INTEGER, TWO, WRITE, "T"),
    access("{}_atomic_inc", INTEGER, "void* target", WRITE),
    access("{}_atomic_fetch_inc", INTEGER, "void* target", WRITE, "T"),
    access("{}_atomic_add", INTEGER, ONE, WRITE),
    access("{}_atomic_fetch_add", INTEGER, ONE, WRITE, "T"),
    access("{}_atomic_and {}_atomic_or {}_atomic_xor", BITWISE, ONE, WRITE),
    access("{}_atomic_fetch_and {}_atomic_fetch_or {}_atomic_fetch_xor", BITWISE, ONE, WRITE, "T"),
    # The atomics' names before version 1.4.
    Shape("{}_fetch", f"{SIGNED} {REAL}", "const void* source, int pe", READ, "T"),
    Shape("{}_set", f"{SIGNED} {REAL}", f"{ONE}, int pe", WRITE),
    Shape("{}_swap", f"{SIGNED} {REAL}", f"{ONE}, int pe", WRITE, "T"),
    Shape("{}_cswap", SIGNED, f"{TWO}, int pe", WRITE, "T"),
    Shape("{}_inc", SIGNED, "void* target, int pe", WRITE),
    Shape("{}_finc", SIGNED, "void* target, int pe", WRITE, "T"),
    Shape("{}_add", SIGNED, f"{ONE}, int pe", WRITE),
    Shape("{}_fadd", SIGNED, f"{ONE}, int pe", WRITE, "T"),
    Shape("quiet fence", "", "", "Quiet()", has_context_form=True),
    Shape("{}_wait_until", WATCHED, CONDITION, "WaitUntil(variable)"),
    Shape("{}_wait", f"short {SIGNED}", "void* variable, T value", "WaitUntil(variable)"),
    Shape("wait", "", "void* variable, long value", "WaitUntil(variable)"),
    Shape("{}_test", WATCHED, CONDITION, "Test(variable)", "int"),
    Shape("set_lock", "", "void* lock", "SetLock(lock)"),
    Shape("test_lock", "", "void* lock", "TestLock(lock)", "int"),
    Shape("clear_lock", "", "void* lock", "ClearLock(lock)"),
    Shape("barrier_all sync_all", "", "", "Collective(Pattern::barrier)"),
    collective("barrier sync", "", SET, "barrier", "0"),
    collective("broadcast{}", "32 64", f"{BLOCK}, int root, {SET}", "broadcast", EACH),
    collective("collect{} fcollect{}", "32 64", f"{BLOCK}, {SET}", "all_to_all", EACH),
    collective("alltoall{}", "32 64", f"{BLOCK}, {SET}", "all_to_all", f"size * {EACH}"),
    collective("alltoalls{}", "32 64", f"{STRIDED}, {SET}", "all_to_all", f"size * {EACH}"),
    collective("{}_and_to_all {}_or_to_all {}_xor_to_all", f"short {SIGNED}", REDUCE,
               "all_to_all", EACH),
    collective("{}_min_to_all {}_max_to_all", ORDERED, REDUCE, "all_to_all", EACH),
    collective("{}_sum_to_all {}_prod_to_all", f"{ORDERED} complexf complexd", REDUCE,
               "all_to_all", EACH),
]


def type_of(filler: str) -> str:
    if filler.isdigit():
        return f"std::array<char, {int(filler) // 8}>"
    return {**TYPES, **COMPLEX}.get(filler, "char")


def forms_of(shape: Shape) -> Iterator[tuple[str, str, str]]:
    """Each function's name, its T and its parameters. A name that starts with = has no prefix."""
    with_context = ", ".join(filter(None, ["void* context", shape.parameters]))
    for pattern in shape.names.split():
        for filler in shape.fillers.split() or [""]:
            name = pattern.format(filler)
            yield name[1:] if name[0] == "=" else f"shmem_{name}", type_of(filler), shape.parameters
            if shape.has_context_form:
                yield f"shmem_ctx_{name}", type_of(filler), with_context


def wrapper(name: str, element: str, parameters: str, shape: Shape, number: int) -> str:
    action, _, arguments = shape.action[:-1].partition("(")
    passed = ", ".join(parameter.split()[-1] for parameter in parameters.split(", ") if parameter)
    origin = f"Origin{{&kKind, runtime::kFirstShmemCall + {number}, LAGGARD_FRAME}}"
    call = f"next({passed})"
    return (
        f"namespace {name} {{\nusing T = {element};\n"
        f"{shape.result} wrap({parameters}) {{\n"
        f'  static constexpr runtime::CallKind kKind{{"{name}", "", 0}};\n'
        "  const auto next = reinterpret_cast<decltype(&wrap)>(preload::next_function());\n"
        f"  {action} action({', '.join(filter(None, [origin, arguments]))});\n"
        f"  return {f'action.finish({call})' if action.startswith('Test') else call};\n"
        "}\n}\n\n"
    )


def main() -> None:
    first_index = len(Path(sys.argv[1]).read_text().splitlines())
    calls = [(*form, shape, n) for n, shape in enumerate(SHAPES) for form in forms_of(shape)]
    names = [call[0] for call in calls]
    folder = Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "wrappers.cpp").write_text(
        '#include "sampler/preload/exports.hpp"\n#include "sampler/shmem/actions.hpp"\n\n'
        + "namespace laggard::shmem {\nnamespace {\n\n"
        + f"static_assert(runtime::kFirstShmemCall + {len(SHAPES)} <= runtime::kMaxCalls);\n\n"
        + "".join(wrapper(*call) for call in calls)
        + "}\n\nextern const void* const kWrappers[] = {\n"
        + "".join(f"  reinterpret_cast<const void*>({name}::wrap),\n" for name in names)
        + "};\n\n}\n"
    )
    (folder / "exports.inc").write_text(
        "".join(f"LAGGARD_EXPORT({name}, {n})\n" for n, name in enumerate(names, first_index))
    )


if __name__ == "__main__":
    main()
