"""The errors a user can cause and mend. Anything else that is raised is a bug."""


class DiptychError(Exception):
    """A failure whose message names the cause and the next step."""


class DataError(DiptychError):
    """A data set, picture or caption cannot be used."""


class ModelError(DiptychError):
    """A model cannot be found, opened, or asked for this."""


class RunError(DiptychError):
    """A training run cannot start or go on."""


class UsageError(DiptychError, ValueError):
    """A setting or an argument is wrong."""
