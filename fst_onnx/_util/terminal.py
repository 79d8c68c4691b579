"""Text for a terminal."""

import re

# Beyond ASCII's own codes: more codes, line ends, and marks that reorder what is shown.
ACTIVE = "\x7f-\x9f\u2028-\u202e\u2066-\u2069"
_CONTROL = re.compile(f"[\x00-\x1f{ACTIVE}]")
_CONTROL_IN_LINES = re.compile(f"[\x00-\x08\x0b\x0c\x0e-\x1f{ACTIVE}]|\r(?!\n)")
_CODES = {"bold": 1, "dim": 2, "underline": 4, "red": 31, "green": 32, "yellow": 33, "blue": 34}
_CODES |= {"magenta": 35, "cyan": 36}


def one_line(text: object) -> str:
    """Text with no line breaks, and nothing that a terminal would act on."""
    return _CONTROL.sub(" ", str(text))


def inert(text: str) -> str:
    """Lines with nothing in them that a terminal would act on."""
    return _CONTROL_IN_LINES.sub(" ", text)


def paint(text: object, *styles: str, colour: bool) -> str:
    """Text on one line, in some styles such as "bold" and "cyan" if `colour` is on."""
    opening = "".join(f"\x1b[{_CODES[style]}m" for style in styles)
    return f"{opening}{one_line(text)}\x1b[0m" if colour else one_line(text)
