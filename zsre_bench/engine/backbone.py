"""What all kinds of pretrained model have in common."""

from zsre_bench.engine.device import Device
from zsre_bench.engine.hub import ModelFiles


class Backbone:
    """A way to load a model. A plugin asks for one by annotating a constructor argument."""

    #: Parameters that are not in the method's module tree, and so need counting apart.
    frozen_parameters = 0
    #: Inputs so far that were too long for the model.
    shortened = 0

    def __init__(self, files: ModelFiles, device: Device) -> None:
        super().__init__()
        self.files = files
        self.device = device
