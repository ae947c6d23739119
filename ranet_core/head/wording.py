"""Making a caption of a bare name."""

BARE_WORDS = 2


def as_caption(sentence: str) -> str:
    """Return "a photo of a car" for "a car", and a longer sentence as it is.

    The text encoder learnt from captions. The bare name of a common thing is so little like any
    one picture that it would seldom be a match. Other scripts are left alone: some have no spaces.
    """
    is_bare = sentence.isascii() and len(sentence.split()) <= BARE_WORDS
    return f"a photo of {sentence.strip()}" if is_bare else sentence
