"""What sixsums raises. Each message gives the place, the value found and the remedy."""


class SixsumsError(ValueError):
    """A fault that the user can mend."""


class DataError(SixsumsError):
    """The data or a saved model cannot be read or used."""


class ModelError(SixsumsError):
    """The model is malformed, too large, or cannot give what was asked."""


class UsageError(SixsumsError):
    """The call itself is wrong, whatever the data."""
