"""The exceptions that sfpusim raises. A failed check is a result, not an exception."""


class Error(Exception):
    """The base of all of sfpusim's exceptions."""


class UsageError(Error, ValueError):
    """A wrong option, name or combination."""


class InputError(Error, ValueError):
    """A file, tensor or program that cannot be read or run."""


class UnsupportedError(Error, NotImplementedError):
    """Something that this chip, this release or sfpusim does not have."""


class CardError(Error, RuntimeError):
    """The card gave up on a kernel of a ttnn program: a deadlock, a wild address or an unknown opcode."""
