"""Whether the full stop after a word ends its sentence."""

import re

from .english import is_english
from .layout import OPENERS

_NEVER_LAST = frozenset(
    """adm approx capt cf cmdr col cpl det dr e.g eg esp excl fr ft gen gov hon i.e ie incl insp lt
    maj messrs mme mr mrs ms mt mx pres prof pvt rep reps rev sen sens sgt supt v viz vs""".split()
)
_BEFORE_NUMBER = frozenset("art c chap ed mar no nos op p para pop sat sun".split())
_OFTEN_LAST = frozenset("a.m p.m etc hr hrs kg km lb lbs mg min mins ml oz yr yrs".split())
_OTHERS = frozenset(
    """acct admin al apr appt apt assn assoc asst attn aug ave avg bldg blvd bros ca calif ch co
    corp dec dept dist div eds eq eqs est ext feb fig figs fla fri govt ibid inc inst intl jan jr
    jul jun ltd max mfg mgmt mgr misc mon natl nov oct orig ph.d pkg pp prev qty rd ref refs resp
    sec sep sept sp spp sq sr st tbsp tel temp thu thurs tsp tue tues univ vol vols wed""".split()
)
_ZONES = frozenset(["Central", "Eastern", "Pacific"])  # As in "5 a.m. Eastern time".
_INITIALS = re.compile(r"(?:[A-Za-z]\.)+[A-Za-z]|[A-HJ-Z]")
_LONGEST = 6


def ends_at(word: str, following: str, *, cased: bool) -> bool:
    """`cased` says that the sentence began with a capital, so that the next should too."""
    lower = word.lower()
    if lower in _NEVER_LAST and not (word.islower() and following in OPENERS and "." not in word):
        return False
    if lower in _OFTEN_LAST:
        return following.istitle() and following not in _ZONES
    if lower in _OTHERS or _INITIALS.fullmatch(word):
        return following in OPENERS or following == "I"
    if following[:1].isdigit():
        return lower not in _BEFORE_NUMBER
    # A short word that is not English is an abbreviation that the lists lack.
    is_clipped = word.isalpha() and len(word) <= _LONGEST and cased and following[:1].islower()
    return not is_clipped or is_english(word)
