"""Reading a pickle as data. What it asks to have imported or called is only written down.

`pickle.Unpickler` would not do, even with `find_class` replaced: it hashes the file's objects and sizes its memo by the
file's word, so a few bytes can exhaust the stack or the memory.
"""

import io
import itertools
import pickletools
from dataclasses import dataclass, field
from typing import Any

from nd64.io._files.source import Source
from nd64.io._tensors.errors import quote
from nd64.io._tensors.limits import MAX_PICKLE_STEPS


@dataclass(frozen=True, slots=True)
class Name:
    """A class, function or constant, such as "torch.float32"."""

    text: str


@dataclass(eq=False, repr=False, slots=True)
class Record:
    """Any object but a number, a string or a tuple: what would have been called to make it, and then done to it."""

    maker: str
    arguments: tuple[Any, ...] = ()
    items: list[Any] = field(default_factory=list)
    pairs: list[tuple[Any, Any]] = field(default_factory=list)
    state: Any = None

    @classmethod
    def of_call(cls, maker: object, arguments: object) -> "Record":
        return cls(maker.text if isinstance(maker, Name) else "object", arguments if type(arguments) is tuple else ())


_REFERENCE = Name("reference")
_LONGEST_NAME = 200
_LITERALS = {
    *("INT", "BININT", "BININT1", "BININT2", "LONG", "LONG1", "LONG4", "FLOAT", "BINFLOAT", "NONE"),
    *("STRING", "BINSTRING", "SHORT_BINSTRING", "UNICODE", "BINUNICODE", "SHORT_BINUNICODE", "BINUNICODE8"),
    *("BINBYTES", "SHORT_BINBYTES", "BINBYTES8", "BYTEARRAY8"),
}
_CONSTANTS = {"NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_CONTAINERS = {"EMPTY_DICT": "dict", "EMPTY_LIST": "list", "EMPTY_SET": "set"}


def _paired(items: list[Any]) -> list[tuple[Any, Any]]:
    return list(zip(items[::2], items[1::2], strict=True))


def _run(file: io.BytesIO, references: list[Record]) -> Any:
    """The commonest instructions come first. A mark suspends the stack and starts another."""
    stack: list[Any] = []
    suspended: list[list[Any]] = []
    memo: dict[Any, Any] = {}
    argument: Any
    for opcode, argument, _ in itertools.islice(pickletools.genops(file), MAX_PICKLE_STEPS):
        match opcode.name:
            case "LONG_BINPUT" | "BINPUT" | "PUT":
                memo[argument] = stack[-1]
            case name if name in _LITERALS:
                stack.append(argument)
            case "BINGET" | "LONG_BINGET" | "GET":
                stack.append(memo[argument])
            case "MARK":
                suspended.append(stack)
                stack = []
            case name if name in _CONSTANTS:
                stack.append(_CONSTANTS[name])
            case "TUPLE":
                marked, stack = stack, suspended.pop()
                stack.append(tuple(marked))
            case "REDUCE" | "NEWOBJ":
                stack[-2:] = [Record.of_call(stack[-2], stack[-1])]
            case "TUPLE1" | "TUPLE2" | "TUPLE3":
                count = int(opcode.name[-1])
                stack[-count:] = [tuple(stack[-count:])]
            case "BINPERSID":
                stack[-1] = Record.of_call(_REFERENCE, stack[-1])
                references.append(stack[-1])
            case "MEMOIZE":
                memo[len(memo)] = stack[-1]
            case name if name in _CONTAINERS:
                stack.append(Record(_CONTAINERS[name]))
            case "APPEND":
                stack[-2].items.append(stack.pop())
            case "SETITEM":
                stack[-3].pairs.append((stack.pop(-2), stack.pop()))
            case "APPENDS" | "ADDITEMS" | "SETITEMS" | "LIST" | "FROZENSET" | "DICT" | "INST" | "OBJ" | "POP_MARK":
                marked, stack = stack, suspended.pop()
                _use_marked(opcode.name, stack, marked)
            case "BUILD":
                stack[-1].state = stack.pop()
            case "GLOBAL":
                stack.append(Name(argument.replace(" ", ".")))
            case "STACK_GLOBAL":
                stack[-2:] = [Name(".".join([stack[-2][:_LONGEST_NAME], stack[-1][:_LONGEST_NAME]]))]
            case "NEWOBJ_EX":
                stack[-3:] = [Record.of_call(stack[-3], stack[-2])]
            case "POP":
                if stack:
                    stack.pop()
                else:
                    stack = suspended.pop()
            case "DUP":
                stack.append(stack[-1])
            case "STOP":
                return stack[-1]
            case name if name not in ("PROTO", "FRAME"):
                raise ValueError(f"{name} is not an instruction that a checkpoint needs")
    raise ValueError(f"it has more than the limit of {MAX_PICKLE_STEPS} instructions")


def _use_marked(name: str, stack: list[Any], marked: list[Any]) -> None:
    match name:
        case "APPENDS" | "ADDITEMS":
            stack[-1].items += marked
        case "SETITEMS":
            stack[-1].pairs += _paired(marked)
        case "LIST" | "FROZENSET":
            stack.append(Record(name.lower(), items=marked))
        case "DICT":
            stack.append(Record("dict", pairs=_paired(marked)))
        case "INST" | "OBJ":
            stack.append(Record("object", tuple(marked)))


def read_pickle(source: Source, file: io.BytesIO) -> tuple[Any, list[Record]]:
    """The next pickle's value, and its references to what is kept outside it.

    It is read from memory, where a false length allocates nothing.
    """
    references: list[Record] = []
    try:
        return _run(file, references), references
    except (ValueError, LookupError, TypeError, AttributeError, DeprecationWarning) as error:
        raise source.error(f"this PyTorch checkpoint's pickle is cut off or damaged: {quote(str(error))}") from None
