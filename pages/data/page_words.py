"""The engine's messages name a command's options. On the page they name its controls."""

import re

from tandem.pages.markup import plain_lines

CONTROLS = {
    r"--decimal": "Decimal mark",
    r"--date-order": "Date order",
    r"--limits": "Values beyond a limit",
    r"--outcomes-on[^)]*": "Conditions, Files",
    r"--sheet": "Sheet",
    r"--ids [^)]*": "Ids at several sites",
    r"--leading-zeros [^)]*": "Leading zeros",
    r"--replace[^)]*": "Stored rows that the file lacks",
    r"--missing [^)]*": "What these values mean",
    r"--missing": "Words that mean not known",
    r"`codes` in the condition file": "Conditions, Files",
    r"`columns` in the condition file": "Which column is which?",
}
PHRASES = {
    "The condition file has problems:": "The condition has problems:",
    " (`tandem readmit` lets an id in again)": "",
}


def in_page_words(message: object) -> str:
    """Escaped for Markdown too."""
    text = str(message)
    for option, control in CONTROLS.items():
        text = re.sub(rf" \({option}\)", f" under “{control}”", text)
    for phrase, replacement in PHRASES.items():
        text = text.replace(phrase, replacement)
    return plain_lines(text)
