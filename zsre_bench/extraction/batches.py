"""Gathering a stream into batches of about equal work."""

from collections.abc import Callable, Iterable, Iterator


def batches[T](items: Iterable[T], work: Callable[[T], int], enough: int) -> Iterator[list[T]]:
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += work(item)
        if total >= enough:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
