"""The encoders that run packed: all groups of a pass as one row, on transformers' own weights.

Each linear layer is then one large product. After the last attention nothing mixes tokens, so the
rest runs only on those that will be read.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from zsre_bench.engine.attention import UNSEEN, Attention, Bias
from zsre_bench.engine.layers import Layer, Operation, Operations

#: From a layer's number, `qkv` operation, input and dropout rate to what its attention gathers.
Attend = Callable[[int, Operation, Tensor, float], Tensor]
Ready = Iterable[tuple[Layer, Operations]]


class Bert:
    """Other architectures say how they differ from this one."""

    first_position = 0
    #: A CUDA graph cannot hold a pass that copies from the host.
    is_recordable = True

    def __init__(self, model: Any) -> None:
        self.model, self.base, config = model, model.base_model, model.config
        self.heads: int = config.num_attention_heads
        self.scale: float = (config.hidden_size // self.heads) ** -0.5

    @property
    def is_supported(self) -> bool:
        return not getattr(self.model.config, "is_decoder", False)

    def layers(self) -> list[Layer]:
        return [self._layer(layer) for layer in self._blocks]

    def states(self, grid: Tensor, attention: Attention, read: Tensor, ready: Ready) -> Tensor:
        """[read, width], from a pass's grid."""
        states: Tensor = self._embed(*grid[:3, None]).squeeze(0).to(attention.dtype)
        attend = self._attend(attention, grid)
        for number, (layer, do) in enumerate(ready):
            rate, drop_mixed, drop_fed = layer.dropouts
            gathered = attend(number, do.qkv, states, rate)
            if number == len(self._blocks) - 1:
                gathered, states = gathered.index_select(0, read), states.index_select(0, read)
            states = do.first_norm(drop_mixed(do.mix(gathered)) + states)
            states = do.second_norm(drop_fed(do.down(do.up(states))) + states)
        return states if self._blocks else states.index_select(0, read)

    def classify(self, firsts: Tensor) -> Any:
        """A sequence classifier's logits, from [inputs, 1, width] states."""
        return self.model.classifier(self.model.dropout(self.base.pooler(firsts)))

    @property
    def _blocks(self) -> Any:
        return self.base.encoder.layer

    def _layer(self, layer: Any) -> Layer:
        own = layer.attention.self
        return _bert_layer(layer, [own.query, own.key, own.value], own, layer.attention.output)

    def _embed(self, ids: Tensor, places: Tensor, segments: Tensor) -> Any:
        positions, segments = places + self.first_position, segments * has_segments(self.model)
        return self.base.embeddings(input_ids=ids, token_type_ids=segments, position_ids=positions)

    def _attend(self, attention: Attention, grid: Tensor) -> Attend:
        bias = self._bias(attention, grid)
        return lambda _, qkv, states, rate: attention(
            self._by_head(qkv(states)), rate, self.scale, bias
        )

    def _bias(self, attention: Attention, grid: Tensor) -> Bias | None:
        return None

    def _by_head(self, qkv: Tensor) -> Tensor:
        return qkv.view(len(qkv), 3, self.heads, -1)


class Roberta(Bert):
    first_position = 2

    def classify(self, firsts: Tensor) -> Any:
        return self.model.classifier(firsts)


class MPNet(Roberta):
    """All layers add one learned bias for each distance."""

    is_recordable = False

    def _layer(self, layer: Any) -> Layer:
        own = layer.attention.attn
        return _bert_layer(layer, [own.q, own.k, own.v], own, layer.attention, own.o)

    def _bias(self, attention: Attention, grid: Tensor) -> Bias:
        table = self.base.encoder.compute_position_bias(grid[:1, : attention.longest])
        return partial(_corner, table.to(attention.dtype))


class Deberta(Bert):
    """Version 3. Each query also meets its distance to the key, and each key that to the query."""

    is_recordable = False

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self.scale /= 3**0.5

    @property
    def is_supported(self) -> bool:
        own = self.base.encoder.layer[0].attention.self
        both = set(own.pos_att_type) == {"c2p", "p2c"}
        return own.relative_attention and own.share_att_key and both and not self.base.encoder.conv

    def classify(self, firsts: Tensor) -> Any:
        return self.model.classifier(self.model.dropout(self.model.pooler(firsts)))

    def _layer(self, layer: Any) -> Layer:
        own = layer.attention.self
        qkv = [own.query_proj, own.key_proj, own.value_proj]
        return _bert_layer(layer, qkv, own, layer.attention.output)

    def _attend(self, attention: Attention, grid: Tensor) -> Attend:
        encoder, reach = self.base.encoder, attention.longest
        table = encoder.get_rel_embedding()
        # Only the distances that occur, from reach - 1 down to its negative.
        buckets = encoder.get_rel_pos(grid.new_empty(reach, 0))[0]
        buckets = torch.cat([buckets[1:, 0].flip(0), buckets[0]]) + len(table) // 2
        distances = table.index_select(0, buckets.clamp(0, len(table) - 1)).to(attention.dtype)

        def attend(number: int, qkv: Operation, states: Tensor, rate: float) -> Tensor:
            dropped = encoder.layer[number].attention.self.pos_dropout(distances)
            as_query, as_key, _ = (self._by_head(qkv(dropped)) * self.scale).unbind(1)
            as_query = as_query.flip(0)

            def bias(q: Tensor, k: Tensor) -> Tensor:
                return _by_distance(q, as_key) + _by_distance(k, as_query).mT

            return attention(self._by_head(qkv(states)), rate, self.scale, bias)

        return attend


class ModernBert(Bert):
    """Norms come first, positions rotate queries and keys, and most layers see only a window."""

    @property
    def is_supported(self) -> bool:
        return (
            not hasattr(self.model, "classifier") or self.model.config.classifier_pooling == "cls"
        )

    @property
    def _blocks(self) -> Any:
        return self.base.layers

    def states(self, grid: Tensor, attention: Attention, read: Tensor, ready: Ready) -> Tensor:
        states = self.base.embeddings(input_ids=grid[0]).to(attention.dtype)
        attend = self._attend(attention, grid)
        for number, (layer, do) in enumerate(ready):
            rate, drop_mixed, _ = layer.dropouts
            gathered = attend(number, do.qkv, do.first_norm(states), rate)
            if number == len(self._blocks) - 1:
                gathered, states = gathered.index_select(0, read), states.index_select(0, read)
            states = states + drop_mixed(do.mix(gathered))
            states = states + do.down(do.up(do.second_norm(states)))
        normed: Tensor = self.base.final_norm(states.float())
        return normed

    def classify(self, firsts: Tensor) -> Any:
        return self.model.classifier(self.model.drop(self.model.head(firsts[:, 0])))

    def _layer(self, layer: Any) -> Layer:
        own, feed = layer.attn, layer.mlp

        def gated(both: Tensor) -> Any:
            values, gate = both.chunk(2, -1)
            return feed.drop(feed.act(values) * gate)

        dropouts = (own.attention_dropout * own.training, own.out_drop, feed.drop)
        return Layer(
            [own.Wqkv], own.Wo, layer.attn_norm, feed.Wi, feed.Wo, layer.mlp_norm, gated, dropouts
        )

    def _attend(self, attention: Attention, grid: Tensor) -> Attend:
        config, like = self.model.config, grid.new_empty(0, dtype=attention.dtype)
        turns = {
            kind: _rotation(*self.base.rotary_emb(like, grid[1:2], kind))
            for kind in set(config.layer_types)
        }
        places = torch.arange(attention.longest, device=grid.device)
        outside = ((places[:, None] - places).abs() > config.sliding_window).to(like) * UNSEEN
        matters = attention.longest > config.sliding_window + 1
        windows = {"sliding_attention": partial(_corner, outside)} if matters else {}

        def attend(number: int, qkv: Operation, states: Tensor, rate: float) -> Tensor:
            kind = config.layer_types[number]
            turned = turns[kind](self._by_head(qkv(states)))
            return attention(turned, rate, self.scale, windows.get(kind))

        return attend


ARCHITECTURES: dict[str, type[Bert]] = {
    "bert": Bert,
    "roberta": Roberta,
    "xlm-roberta": Roberta,
    "mpnet": MPNet,
    "deberta-v2": Deberta,
    "modernbert": ModernBert,
}


def has_segments(model: Any) -> bool:
    return getattr(model.config, "type_vocab_size", 0) > 1


def _bert_layer(
    layer: Any, qkv: Sequence[nn.Module], own: Any, after: Any, mix: nn.Module | None = None
) -> Layer:
    up, down = layer.intermediate, layer.output
    dropouts = (own.dropout.p * own.dropout.training, after.dropout, down.dropout)
    modules = (mix or after.dense, after.LayerNorm, up.dense, down.dense, down.LayerNorm)
    return Layer(qkv, *modules, up.intermediate_act_fn, dropouts)


def _corner(table: Tensor, q: Tensor, k: Tensor) -> Tensor:
    return table[..., : q.shape[2], : q.shape[2]]


def _by_distance(vectors: Tensor, table: Tensor) -> Tensor:
    """[rows, heads, i, j]: vector i's product with the entry that lies j - i past the middle.

    `vectors` is [rows, heads, length, size], and `table` [distances, heads, size].
    """
    rows, heads, length, size = vectors.shape
    near = table.narrow(0, len(table) // 2 - length + 1, 2 * length - 1)
    by_head = vectors.transpose(0, 1).reshape(heads, -1, size)
    products = (by_head @ near.permute(1, 2, 0)).view(heads, rows, -1)
    # Rows that are read one short of their width each start one column further left.
    skewed = products[..., length - 1 : -1].view(heads, rows, length, -1)
    return skewed[..., :length].transpose(0, 1)


def _rotation(cos: Tensor, sin: Tensor) -> Operation:
    """For [tokens, 3, heads, size], whose values stay as they are."""
    first, second = sin[0].chunk(2, -1)
    sin = torch.cat([-first, second], -1)
    keep = torch.stack([cos[0], cos[0], torch.ones_like(sin)], 1)[:, :, None]
    cross = torch.stack([sin, sin, torch.zeros_like(sin)], 1)[:, :, None]
    return lambda qkv: torch.addcmul(qkv * keep, qkv.roll(qkv.shape[-1] // 2, -1), cross)
