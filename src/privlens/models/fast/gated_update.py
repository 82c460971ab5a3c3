"""One step of the graph network's gated cell, with its gradient written out.

Autograd would copy and keep several times as many tensors. For messages a and state h:
    z, r = sigmoid(W a + U h);  g = tanh(W' a + U' (r h));  h ← (1 − z) h + z g
"""

from typing import Any

import torch
from torch import Tensor

# Operators of ATen's published schema. They write into a given tensor, which saves a copy.
_through_sigmoid = torch.ops.aten.sigmoid_backward.grad_input
_through_tanh = torch.ops.aten.tanh_backward.grad_input


def tanh(x: Tensor) -> Tensor:
    """PyTorch's own is several times slower than its sigmoid on some processors."""
    return (x + x).sigmoid_() * 2 - 1


class GatedUpdate(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        messages: Tensor,  # (2 × width, nodes × photos)
        state: Tensor,  # (width, nodes × photos)
        bias: Tensor,  # (3 × width, 1): for z, r and g
        from_messages: Tensor,  # (3 × width, 2 × width)
        gates_from_state: Tensor,  # (width, width)
        new_from_state: Tensor,  # (width, width)
    ) -> Tensor:
        parts = torch.addmm(bias, from_messages, messages).view(3, *state.shape)
        update, reset, new = parts
        parts[:2].add_(gates_from_state @ state).sigmoid_()
        remembered = reset * state
        new.addmm_(new_from_state, remembered, alpha=2, beta=2).sigmoid_().mul_(2).sub_(1)  # tanh
        ctx.save_for_backward(
            messages, state, parts, remembered, from_messages, gates_from_state, new_from_state
        )
        return torch.lerp(state, new, update)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        messages, state, parts, remembered, from_messages, gates_from_state, new_from_state = (
            ctx.saved_tensors
        )
        update, reset, new = parts
        to_parts = torch.empty_like(parts)  # before their activations
        to_update, to_reset, to_new = to_parts
        taken = upstream * update
        _through_tanh(taken, new, grad_input=to_new)
        to_remembered = new_from_state.T @ to_new
        torch.sub(new, state, out=to_update).mul_(upstream)
        torch.mul(to_remembered, state, out=to_reset)
        _through_sigmoid(to_parts[:2], parts[:2], grad_input=to_parts[:2])
        to_gates, to_parts = to_update + to_reset, to_parts.flatten(0, 1)

        to_inputs: tuple[Tensor | None, ...] = (None, None)
        if any(ctx.needs_input_grad[:2]):
            to_state = (upstream - taken).addcmul_(to_remembered, reset)
            to_inputs = from_messages.T @ to_parts, to_state.addmm_(gates_from_state.T, to_gates)
        to_weights: tuple[Tensor | None, ...] = (None,) * 4
        if any(ctx.needs_input_grad[2:]):
            to_bias = to_parts.sum(1, keepdim=True)
            to_weights = to_bias, to_parts @ messages.T, to_gates @ state.T, to_new @ remembered.T
        return *to_inputs, *to_weights
