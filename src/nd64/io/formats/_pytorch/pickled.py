"""Reading a pickle as data. What it asks to have imported or called is only written down.

`pickle.Unpickler` would not do, even with `find_class` replaced: it hashes the file's objects and sizes its memo by the
file's word, so a few bytes can exhaust the stack or the memory.
"""

import pickletools
from dataclasses import dataclass, field
from typing import IO, Any, cast

from nd64.io._files.source import Source
from nd64.io._tensors.errors import FormatError, quote
from nd64.io._tensors.limits import MAX_HEADER_BYTES, MAX_PICKLE_STEPS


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


_LITERALS = {
    *("INT", "BININT", "BININT1", "BININT2", "LONG", "LONG1", "LONG4", "FLOAT", "BINFLOAT", "NONE"),
    *("STRING", "BINSTRING", "SHORT_BINSTRING", "UNICODE", "BINUNICODE", "SHORT_BINUNICODE", "BINUNICODE8"),
    *("BINBYTES", "SHORT_BINBYTES", "BINBYTES8", "BYTEARRAY8"),
}
_CONSTANTS = {"NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_CONTAINERS = {"EMPTY_DICT": "dict", "EMPTY_LIST": "list", "EMPTY_SET": "set"}
_SHORT_TUPLES = {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}


class _Machine:
    def __init__(self) -> None:
        self.stack: list[Any] = []
        self.references: list[Record] = []
        self._suspended: list[list[Any]] = []
        self._memo: dict[int, Any] = {}

    def _since_mark(self) -> list[Any]:
        marked, self.stack = self.stack, self._suspended.pop()
        return marked

    def _last(self, count: int) -> list[Any]:
        return [self.stack.pop() for _ in range(count)][::-1]

    def step(self, name: str, argument: Any) -> None:
        stack = self.stack
        if name in _LITERALS:
            stack.append(argument)
        elif name in ("BINPUT", "LONG_BINPUT", "PUT"):
            self._memo[argument] = stack[-1]
        elif name in ("BINGET", "LONG_BINGET", "GET"):
            stack.append(self._memo[argument])
        elif name == "MEMOIZE":
            self._memo[len(self._memo)] = stack[-1]
        elif name == "MARK":
            self._suspended.append(stack)
            self.stack = []
        elif name in ("APPEND", "APPENDS", "ADDITEMS"):
            items = self._last(1) if name == "APPEND" else self._since_mark()
            self.stack[-1].items.extend(items)
        elif name in ("SETITEM", "SETITEMS"):
            items = self._last(2) if name == "SETITEM" else self._since_mark()
            self.stack[-1].pairs.extend(zip(items[::2], items[1::2], strict=True))
        elif name == "BUILD":
            made, state = self._last(2)
            made.state = state
            stack.append(made)
        elif name == "POP" and stack:
            stack.pop()
        elif name in ("POP", "POP_MARK"):
            self._since_mark()
        elif name not in ("PROTO", "FRAME", "STOP"):
            made = self._make(name, argument)
            self.stack.append(made)

    def _make(self, name: str, argument: Any) -> Any:
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        if name in _SHORT_TUPLES:
            return tuple(self._last(_SHORT_TUPLES[name]))
        if name in _CONTAINERS:
            return Record(_CONTAINERS[name])
        match name:
            case "TUPLE":
                return tuple(self._since_mark())
            case "REDUCE" | "NEWOBJ":
                return Record.of_call(*self._last(2))
            case "NEWOBJ_EX":
                return Record.of_call(*self._last(3)[:2])
            case "BINPERSID":
                self.references.append(Record.of_call(Name("reference"), self.stack.pop()))
                return self.references[-1]
            case "GLOBAL":
                return Name(argument.replace(" ", "."))
            case "STACK_GLOBAL":
                return Name(".".join(part[:200] for part in self._last(2)))
            case "LIST" | "FROZENSET":
                return Record(name.lower(), items=self._since_mark())
            case "DICT":
                items = self._since_mark()
                return Record("dict", pairs=list(zip(items[::2], items[1::2], strict=True)))
            case "INST" | "OBJ":
                return Record("object", tuple(self._since_mark()))
            case "DUP":
                return self.stack[-1]
        raise ValueError(f"{name} is not an instruction that a checkpoint needs")


class _Limited:
    """Keeps a length in the pickle from being allocated."""

    def __init__(self, source: Source, file: IO[bytes]) -> None:
        self._source, self._file, self._room = source, file, MAX_HEADER_BYTES

    def read(self, count: int) -> bytes:
        self._room -= count
        if self._room < 0:
            raise self._source.error(f"its pickle is damaged, or longer than the limit of {MAX_HEADER_BYTES} bytes")
        return self._file.read(count)

    def readline(self) -> bytes:
        line = self._file.readline(self._room)
        self._room -= len(line)
        return line


def read_pickle(source: Source, file: IO[bytes]) -> tuple[Any, list[Record]]:
    """The next pickle's value, and its references to what is kept outside it."""
    machine = _Machine()
    try:
        for steps, (opcode, argument, _) in enumerate(pickletools.genops(cast(IO[bytes], _Limited(source, file)))):
            if steps == MAX_PICKLE_STEPS:
                raise source.error(f"its pickle has more than the limit of {MAX_PICKLE_STEPS} instructions")
            machine.step(opcode.name, argument)
        return machine.stack.pop(), machine.references
    except FormatError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, DeprecationWarning) as error:
        raise source.error(f"this PyTorch checkpoint's pickle is cut off or damaged: {quote(str(error))}") from None
