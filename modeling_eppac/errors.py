"""The error for mistakes that a user can mend."""


class EppacError(ValueError):
    """Bad input or settings. The message names the place and the remedy."""


def first_line(error: BaseException) -> str:
    """The gist of a library's error, to quote in ours."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
