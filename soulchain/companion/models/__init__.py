"""The providers of models, each behind `Model`. An SDK is imported only when its model is opened."""

from soulchain.companion.models.opening import open_model

__all__ = ["open_model"]
