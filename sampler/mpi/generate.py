#!/usr/bin/env python3
"""Turn calls.table into the sampler's wrappers and exports: generate.py TABLE FOLDER."""

import re
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

HANDLE_TYPES = "Comm|Datatype|Errhandler|File|Group|Info|Message|Op|Request|Session|Status|Win"
STATUS = re.compile(r"(, )?\b(status|array_of_statuses)\b")
HEADERS = ["admission", "coarrays", "completion", "lifecycle", "local", "one_sided", "persistent"]


@dataclass(frozen=True)
class Call:
    name: str
    words: frozenset[str]
    parameters: tuple[str, ...] = ()
    clauses: dict[str, str] = field(default_factory=dict)
    is_large: bool = False

    @property
    def arguments(self) -> list[str]:
        return [parameter.split()[-1] for parameter in self.parameters]

    @property
    def signature(self) -> str:
        text = re.sub(rf"\b({HANDLE_TYPES})\b", r"MPI_\1", ", ".join(self.parameters))
        text = re.sub(r"\bCount\b", "MPI_Count" if self.is_large else "int", text)
        return re.sub(r"\bOffset\b", "MPI_Aint" if self.is_large else "int", text)


def with_request(call: Call, name: str, prefix: str, added: tuple[str, ...]) -> Call:
    """The form of a call that returns a request instead of a status."""
    kept = tuple(text for text in call.parameters if not text.startswith("Status"))
    action, _, arguments = STATUS.sub("", call.clauses["do"]).partition("(")
    listed = ", ".join(filter(None, [arguments[:-1], "request"]))
    clauses = call.clauses | {"do": f"{prefix}{action}({listed})"}
    return replace(call, name=name, parameters=kept + added, clauses=clauses)


def forms_of(call: Call) -> list[Call]:
    forms = [call]
    request = ("Request* request",)
    if "i" in call.words:
        is_file = call.name.startswith("File_")
        name = call.name.replace("_", "_i", 1) if is_file else "I" + call.name.lower()
        forms.append(with_request(call, name, "Start", request))
    if "p" in call.words:
        info = ("Info info",) if "volume" in call.clauses else ()
        form = with_request(call, call.name + "_init", "Prepare", info + request)
        forms.append(replace(form, words=call.words - {"hot"} | {"makes"}))
    if "c" in call.words:
        forms += [
            replace(form, name=form.name + "_c", words=form.words - {"hot"}, is_large=True)
            for form in forms
        ]
    return forms


def read_table(table: Path) -> list[Call]:
    text = re.sub(r"(?m)^#.*\n", "", table.read_text()).replace("\n    ", " ")
    calls = []
    for entry in re.split(r"\n+(?=[A-Z])", text.strip()):
        heading, parameters, *lines = (line.strip() for line in entry.splitlines())
        clauses = {word: rest for word, _, rest in (line.partition(" ") for line in lines)}
        listed = tuple(filter(None, parameters[1:-1].split(", ")))
        words = frozenset(heading.split())
        for name in filter(lambda word: word[0].isupper(), heading.split()):
            calls += forms_of(Call(name, words, listed, clauses))
    return calls


def action_lines(call: Call) -> list[str]:
    """Statements that make the library's call and leave its outcome in `result`."""
    passed = ", ".join(call.arguments)
    if "do" not in call.clauses:
        return [f"const int result = next({passed});"]
    action, _, arguments = call.clauses["do"].partition("(")
    lines = [f"{action} action({', '.join(filter(None, ['origin', arguments[:-1]]))});"]
    if "volume" in call.clauses:
        lines.append("[[maybe_unused]] const Communicator& team = action.team();")
        volume = call.clauses["volume"]
        lines.append(f"action.begin(action.has_volume() ? ({volume}) : Volume{{}});")
    if STATUS.search(arguments):
        passed = STATUS.sub(", action.status()", passed)
    return lines + [f"const int result = next({passed});", "action.finish(result);"]


def body_lines(call: Call) -> list[str]:
    passed = ", ".join(call.arguments)
    packed = f"checks::pack({passed})"
    if "instead" in call.clauses:
        return [f"return is_checked(origin) && this_rank.is_counting ? {call.clauses['instead']}"
                f" : next({passed});"]
    if "always" in call.words or not ("do" in call.clauses or "makes" in call.words):
        return action_lines(call) + ["return result;"]
    polls = "Polls::yes" if "poll" in call.words else "Polls::no"
    is_reported = "result != MPI_SUCCESS || admission == Admission::watched"
    return [
        "auto admission = Admission::counted;",
        f"if (!is_ready({polls})) [[unlikely]] {{",
        f"  admission = admit(Origin(origin), {polls}, {packed});",
        "  if (admission == Admission::passed) {",
        f"    const int passed_result = next({passed});",
        f"    report(Origin(origin), {packed}, passed_result);",
        "    return passed_result;",
        "  }",
        "}",
        *action_lines(call),
        f"if ({'true' if 'makes' in call.words else is_reported}) [[unlikely]] {{",
        f"  report(Origin(origin), {packed}, result);",
        "}",
        "return result;",
    ]


def kind_of(call: Call, calls: list[Call]) -> str:
    family = [other.name for other in calls].index(call.name.removesuffix("_c")) + 1
    return f'{{"MPI_{call.name}", "{call.signature}", {family}}}'


def wrapper(call: Call, number: int, calls: list[Call]) -> str:
    lines = [
        f"static constexpr CallKind kKind{kind_of(call, calls)};",
        f"const auto next = reinterpret_cast<int (*)({call.signature})>(preload::next_function());",
        f"[[maybe_unused]] const Origin origin{{&kKind, {number}, LAGGARD_FRAME}};",
        *([call.clauses["first"] + ";"] if "first" in call.clauses else []),
        *body_lines(call),
    ]
    attribute = "flatten" if "hot" in call.words else "cold"
    body = "".join(f"  {line}\n" for line in lines)
    return f"[[gnu::{attribute}]] int wrap_{call.name}({call.signature}) {{\n{body}}}\n\n"


def wrappers(calls: list[Call]) -> str:
    return (
        "".join(f'#include "sampler/mpi/{header}.hpp"\n' for header in HEADERS)
        + '#include "sampler/preload/exports.hpp"\n\n'
        + "namespace laggard::mpi::inline LAGGARD_FLAVOUR {\nnamespace {\n\n"
        + "".join(wrapper(call, index + 1, calls) for index, call in enumerate(calls))
        + "}\n\nextern const void* const kWrappers[] = {\n"
        + "".join(f"  reinterpret_cast<const void*>(wrap_{call.name}),\n" for call in calls)
        + "};\n\n}\n"
    )


def exports(calls: list[Call]) -> str:
    names = [f"{prefix}_{call.name}" for call in calls for prefix in ("MPI", "PMPI")]
    return "".join(f"LAGGARD_EXPORT({name}, {index})\n" for index, name in enumerate(names))


def main() -> None:
    calls = read_table(Path(sys.argv[1]))
    folder = Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "wrappers.cpp").write_text(wrappers(calls))
    (folder / "exports.inc").write_text(exports(calls))


if __name__ == "__main__":
    main()
