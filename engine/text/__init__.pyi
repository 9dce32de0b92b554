from . import wording as wording
from .curves import curves_drawing as curves_drawing
from .icons import icon_array as icon_array
from .language import (
    ENGLISH as ENGLISH,
    Language as Language,
    language_of as language_of,
    languages as languages,
)
from .messages import Message as Message, joined as joined, say as say
from .wording import INTENDED_USE as INTENDED_USE, RULES_NOTE as RULES_NOTE
