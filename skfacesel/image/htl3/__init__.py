"""The HT-L3 family of random convolutional features: the transformer and its models."""

from skfacesel.image.htl3._model import PRESETS, Layer, Normalization
from skfacesel.image.htl3._sampler import ModelSampler
from skfacesel.image.htl3._transformer import HTL3Transformer

__all__ = ["PRESETS", "HTL3Transformer", "Layer", "ModelSampler", "Normalization"]
