"""Makes DETR's backbone faster, in torch and in its export alike."""

from itertools import pairwise

from torch import nn


def fold_batch_norms(network: nn.Module) -> None:
    """Merge each frozen batch norm of DETR's ResNet into the convolution before it."""
    for parent in list(network.modules()):
        for (_, conv), (name, norm) in pairwise(list(parent.named_children())):
            if isinstance(conv, nn.Conv2d) and type(norm).__name__ == "DetrFrozenBatchNorm2d":
                state = norm.state_dict()
                conv.weight, conv.bias = nn.utils.fuse_conv_bn_weights(
                    conv.weight, conv.bias, state["running_mean"], state["running_var"], 1e-5,
                    state["weight"], state["bias"],
                )  # fmt: skip
                setattr(parent, name, nn.Identity())
