"""The error for mistakes that a user can mend."""


class EppacError(ValueError):
    """Bad input or settings. The message names the place and the remedy."""
