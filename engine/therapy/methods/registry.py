"""The methods that can rank treatments. All but the first are those of Gräßer et al. 2022."""

from tandem.engine.common.errors import InputError, unknown_name

DEFAULT = "pooled"
METHODS = {
    DEFAULT: "A regression over all records, adjusted for who got what",
    "cf-cosine": "Neighbours by earlier treatment results, with the cosine similarity",
    "cf-euclidean": "Neighbours by their results on the same earlier treatments",
    "dr-gower": "Neighbours by attributes and earlier results, with Gower’s similarity",
    "dr-euclidean": "Neighbours by attributes and earlier results, with the Euclidean distance",
    "dr-rba": "Neighbours by Gower’s similarity, with attribute weights learned by Relief",
    "dr-lmnn": "Neighbours by a distance learned with large margins (LMNN)",
    "dr-itml": "Neighbours by a distance learned from similar and dissimilar pairs (ITML)",
    "base-eff": "Each option’s average, the same for every patient",
    "base-pop": "How often each option was given; it estimates nothing",
}


def checked_method(name: str) -> str:
    if name not in METHODS:
        raise InputError(f"Cannot use an {unknown_name('method', name, METHODS)}.")
    return name
