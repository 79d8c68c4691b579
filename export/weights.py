"""Check that a checkpoint's weights are those of the model that they were loaded into."""

from collections.abc import Sequence


def check_fit(missing: Sequence[str], unused: Sequence[str]) -> None:
    """Raise ValueError for either kind of misfit. The export would run, and be wrong."""
    if missing:
        raise ValueError(f"it has no weights for {missing[0]}")
    if unused:
        raise ValueError(f"its weight {unused[0]} would go unused; does config.json match it?")
