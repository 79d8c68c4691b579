"""Tell a sentence that is clearly not English from one that is short, odd or full of names.

Each word adds evidence for or against. A general language identifier would take longer to load
than the model does, and would guess where this must abstain.
"""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import regex

from .english import is_common, is_english

_ENGLISH = frozenset(
    """about and are be because been but by can could did from had has have him his how if it its
    just my n't not our please really she should than thanks that the their them there these they
    this those very were what when where which who why with would you your 'll 'm 're 've""".split()
)
# The function words of languages in Latin script. Those with an accent need no listing.
_FOREIGN = frozenset(
    """aber als auch auf aus bei bis bitte das dass diese dieser doch durch ein eine einem einen
    einer eines es gegen gibt habe haben hier ich ihm ihn ihr ihre ist kann kein keine mein meine
    mich mir mit nach nicht noch nur oder schon sehr sein seine sich sie sind und uns viel
    vom vor wer werden wie wieder wir wird wurde zu zum zur
    aan bij daar deze dit dus een geen heb hebben heeft het hij ik jij kan maar mijn naar niet nog
    ook tegen uit veel voor waar weer werd wij worden wordt ze zich zijn zo zou
    af att blev det efter eller ett har hon hun hvad hvor ikke inte jag jeg meget mycket och og skal
    ska som var vil
    aussi aux avec ce ces cette dans elle elles ils je les leur lui mais mes nous ont pas qui quoi
    ses sont suis tous une vous
    algo cuando como ella entre esa ese eso esta este esto fue hasta muy nos para pero por porque
    que quiero sobre su sus tengo tiene todo todos tu una uno
    agli alla alle anche che ci dal dalla degli dei della delle gli hanno il mia mio molto nel nella
    nei ogni puoi questa questo sono sua sul sulla suo tra tutti
    ao aos ela ele eles eu foi isso meu minha muito nas nem numa ou pela pelo seu tem uma
    acest cu cel fost pe pentru sunt
    aby ani bardzo czy dla jak jako jego jej jsem jsou lub nie od oraz przez tak tego tym za bilo
    biti ili kao koji koje nije
    ama bir bu daha gibi ile kadar ki olan olarak sonra
    bija gan ir kas kur lai tas uz vai yra kad
    ei kanssa mutta oli olen ovat oma az egy hogy
    adalah akan dari dengan ini itu ke pada saya tidak untuk ang ako mga ng kwa""".split()
)
# English text has these too, in names and borrowed phrases, so they count for less.
_WEAK = frozenset(
    """ai al ar au av ben bin co con dan de del den der des di du e el en est et io kun la las le lo
    los mai meg mi mon ne nu om op os pro sa sam se si sur te un van von
    dell ho med mis nada non po til vi yang""".split()
)
# These are words of English, and more usual still in another language.
_EITHER = frozenset("also come die door hat ins man men met per pour son war was".split())
_CHAT = frozenset("da dat dem em im ja ka na um wa wel ya yo".split())
_OPENERS = (_FOREIGN | _WEAK | _EITHER) - {"ella", "mia"}
_PARTICLES = regex.compile(r"\p{Lu}\w* ((?:(?:d[eiu]|de[lnr]|l[ae]|v[ao]n) ){1,2})(?=\p{Lu})")
_ACCENT = regex.compile(r"\p{M}")
_SYMBOL = regex.compile(r"\p{Greek}")
_OTHER_SCRIPT = regex.compile(r"[\p{L}--[\p{Latin}\p{Common}]]", regex.V1)
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]")
_SURELY_ENGLISH, _COMMON, _UNKNOWN, _ACCENTED, _SURELY_FOREIGN = -3, -1, 1, 1.5, 2
_LEAST, _ENOUGH, _AMPLE = 2, 3.5, 7


def is_foreign(words: Sequence[str]) -> bool:
    """Whether there is ample evidence. Unknown words alone may be slang, slips or jargon."""
    if words and words[0].isupper() and "".join(words).isupper():
        words = [word.lower() for word in words]
    elif words and (first := words[0].lower()) in _OPENERS:
        words = [first, *words[1:]]  # This capital is no sign of a name.
    weights = list(map(_weight, words))
    if (total := sum(weights)) < _LEAST:
        return False
    # Several of the weak words together are no accident.
    total += _UNKNOWN * max(sum(word in _WEAK for word in words) - 2, 0)
    # A small word inside a name says nothing: "Ludwig van der Rohe".
    total -= _UNKNOWN * sum(len(name.split()) for name in _PARTICLES.findall(" ".join(words)))
    if total >= _AMPLE or min(weights) <= _SURELY_ENGLISH or weights[0] < 0:
        return total >= _AMPLE
    is_plain = max(weights) > _UNKNOWN or not _WEAK.isdisjoint(words)
    if min(weights) < 0:
        return is_plain and total >= _ENOUGH
    if not _FOREIGN.isdisjoint(words[1:]):
        return total >= _LEAST
    return total >= _LEAST + _UNKNOWN and (is_plain or not _EITHER.isdisjoint(words))


@lru_cache(maxsize=30_000)
def _weight(word: str) -> float:
    lower = word.lower()
    if lower in _ENGLISH:
        return _SURELY_ENGLISH
    if _OTHER_SCRIPT.match(word):
        weight = _SURELY_FOREIGN * max(len(_UNSPACED.findall(word)) / 2, 1)
        return _UNKNOWN / 2 if word.istitle() or _SYMBOL.fullmatch(word) else weight
    if word in _FOREIGN:
        return _SURELY_FOREIGN
    if word in _WEAK or word in _EITHER:
        return _UNKNOWN if word in _WEAK else _UNKNOWN / 2
    if not word.isalpha() or lower in _CHAT:
        return 0
    if len(word) < 3:
        return 0 if word.isascii() else _ACCENTED
    if is_common(word):
        return _COMMON if word == lower else _COMMON / 2
    if word != lower or is_english(word):
        return 0
    if word.isascii():
        return _UNKNOWN
    is_borrowed = len(word) > 3 and is_english(_ACCENT.sub("", unicodedata.normalize("NFD", word)))
    return _UNKNOWN / 2 if is_borrowed else _ACCENTED
