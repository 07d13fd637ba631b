"""The failures that reach users as one message, with no traceback."""


class UserError(Exception):
    """A mistake that the user can mend. The message names the file, the key and the mend."""


class RunError(Exception):
    """A failure after the processes have started."""
