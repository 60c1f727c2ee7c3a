"""A batch that is declared dynamic, in a model that was traced for a fixed number of items."""

from __future__ import annotations

from .. import findings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..authoring.site import Site


def swallowed_batch(site: Site) -> None:
    """A target of `[1, -1, ...]` runs at any batch, but gives one long item. That is meant if it is undone later."""
    data, result = site.inputs[0], site.outputs[0]
    if data and result.ranked and data.shape[0] == site.batch != result.shape[1] and site.folds_batch_for_good:
        template = "the target keeps a batch of 1, so its -1 swallows `{}`: {} becomes {}"
        site.report(findings.SWALLOWED_BATCH, template, site.batch, data.shape, result.shape)


def unread_items(site: Site) -> None:
    data = site.inputs[0]
    if data and data.shape[0] == site.batch and site.drops_items_for_good:
        template = "this reads fixed positions of the batch `{}`, and the other items reach no output"
        site.report(findings.UNREAD_ITEMS, template, site.batch)
