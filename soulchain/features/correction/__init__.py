"""The cheap look at a draft answer, which says whether a closer one is worth a call to a model."""
