"""Find where the words of a unit such as "turn off" stand, given each word's lemmas."""

PARTICLES = frozenset("apart around aside away back down in off on out over together up".split())
# How far apart a unit's words may stand, and how far if only a verb's object is between them.
_REACH, _OBJECT_REACH = 4, 8
_OBJECT_START = frozenset(
    "a all an both every her his its my our that the their these this those your".split()
)
_NOT_IN_OBJECT = frozenset(
    """are at because been but for from he i if in is on she they to was we were when which who
    with""".split()
)
_AFTER_PARTICLE = frozenset(
    """after again and at because before but by during for if in now on or please so then today
    tomorrow tonight until when while with yesterday""".split()
)
_OPENING = frozenset(['"', "'", "``", "(", "[", "$", "£", "€", "#", "-"])


def find_places(lemmas: list[list[str]], index: int, parts: list[str], anchor: int) -> list[int]:
    """Where each part stands, given that `parts[anchor]` is at `index`. Empty if one is missing."""
    reach = _OBJECT_REACH if len(parts) == 2 and parts[1] in PARTICLES else _REACH
    before = _follow(lemmas, index, parts[:anchor][::-1], -1, reach)
    places = [*before[::-1], index, *_follow(lemmas, index, parts[anchor + 1 :], 1, reach)]
    if len(places) < len(parts):
        return []
    is_far = reach > _REACH and places[1] - places[0] > _REACH
    return [] if is_far and not is_stranded(lemmas, *places) else places


def is_stranded(lemmas: list[list[str]], verb: int, particle: int) -> bool:
    """Whether only an object precedes a particle and none follows: "turn the hall light off"."""
    between = [own[0] for own in lemmas[verb + 1 : particle]]
    after = lemmas[particle + 1][0] if particle + 1 < len(lemmas) else "."
    return (
        (after in _AFTER_PARTICLE or not (after[0].isalnum() or after in _OPENING))
        and (between[0] in _OBJECT_START or len(between) < 3)
        and all(word in ("-", "'s") or word.isalnum() for word in between)
        and _NOT_IN_OBJECT.isdisjoint(between)
        and between != ["-"]
    )


def _follow(
    lemmas: list[list[str]], index: int, parts: list[str], step: int, reach: int
) -> list[int]:
    """Where each part stands, walking away from `index`, until one is not found."""
    places = []
    for part in parts:
        for place in range(index + step, index + step * (reach + 1), step):
            if 0 <= place < len(lemmas) and part in lemmas[place]:
                places.append(index := place)
                break
        else:
            break
    return places
