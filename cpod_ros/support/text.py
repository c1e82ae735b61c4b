"""A user's text, such as a path, a class or a topic, in a form that can be shown and stored."""

import re

# Python keeps each byte of a file name that is not UTF-8 as a lone surrogate.
SURROGATE = re.compile("[\ud800-\udfff]")
CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]")


def printable(value: object) -> str:
    """One line that is safe in a terminal, a log, YAML, JSON and XML: ESC becomes `\\x1b`."""
    return encodable(CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(value)))


def encodable(text: str) -> str:
    """Text that UTF-8 can hold: a stray byte of a file name becomes `\\xff`."""
    return SURROGATE.sub(lambda found: ascii(found[0])[1:-1].replace("udc", "x"), text)
