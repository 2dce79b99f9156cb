"""The error for bad input, which only the user can correct."""


class InputError(ValueError):
    """A spec or a file that cannot work as it is. Trying again would not help.

    The message says what was wrong, where, and what to do. `pointer` is the JSON pointer of the
    field to blame, if there is one.
    """

    def __init__(self, message: str, pointer: str = "") -> None:
        super().__init__(message)
        self.pointer = pointer
