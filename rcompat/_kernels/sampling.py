"""The sequential loops of R's random draws."""

import math

from rcompat._jit import kernel
from rcompat._runtime.types import Floats, Ints

# Wichura (1988), Algorithm AS 241: numerator and denominator of the normal quantile in three ranges.
# fmt: off
_CENTRAL = (
    (2509.0809287301226727, 33430.575583588128105, 67265.770927008700853, 45921.953931549871457,
     13731.693765509461125, 1971.5909503065514427, 133.14166789178437745, 3.387132872796366608),
    (5226.495278852854561, 28729.085735721942674, 39307.89580009271061, 21213.794301586595867,
     5394.1960214247511077, 687.1870074920579083, 42.313330701600911252, 1.0),
)
_TAIL = (
    (7.7454501427834140764e-4, 0.0227238449892691845833, 0.24178072517745061177, 1.27045825245236838258,
     3.64784832476320460504, 5.7694972214606914055, 4.6303378461565452959, 1.42343711074968357734),
    (1.05075007164441684324e-9, 5.475938084995344946e-4, 0.0151986665636164571966, 0.14810397642748007459,
     0.68976733498510000455, 1.6763848301838038494, 2.05319162663775882187, 1.0),
)
_FAR_TAIL = (
    (2.01033439929228813265e-7, 2.71155556874348757815e-5, 0.0012426609473880784386, 0.026532189526576123093,
     0.29656057182850489123, 1.7848265399172913358, 5.4637849111641143699, 6.6579046435011037772),
    (2.04426310338993978564e-15, 1.4215117583164458887e-7, 1.8463183175100546818e-5, 7.868691311456132591e-4,
     0.0148753612908506148525, 0.13692988092273580531, 0.59983220655588793769, 1.0),
)
# fmt: on


@kernel
def draw_by_rejection(
    words: Ints, n: int, is_decreasing: bool, is_paired: bool, drawn: Ints, count: int
) -> tuple[int, int]:
    """Fill `drawn` from `count` on with numbers below `n`, or until fewer than five 32-bit words remain.

    R builds a candidate from the top 16 bits of one word or more, and rejects it if it is too large. With
    `is_decreasing`,
    the limit decreases by one per number. With `is_paired`, each number is followed by the next word.
    Returns the new count and the number of words used.
    """
    word_count, last_start, target_count = 0, len(words) - 5, len(drawn)
    limit, mask = n - is_decreasing * count, 0
    while mask < limit - 1:
        mask = 2 * mask + 1
    while count < target_count and word_count <= last_start:
        candidate, remaining_mask = 0, mask + 1
        while remaining_mask:
            candidate = (candidate << 16) | (words[word_count] >> 16)
            word_count += 1
            remaining_mask >>= 16
        drawn[count] = candidate = candidate & mask
        accepted = candidate < limit  # too unpredictable for a branch
        if is_paired:
            drawn[count + 1] = words[word_count]
            count += accepted
            word_count += accepted
        count += accepted
        limit -= is_decreasing and accepted
        if mask >> 1 >= limit - 1:
            mask >>= 1
    return count, word_count


@kernel
def take_without_replacement(pool: Ints, drawn: Ints) -> None:
    """Replace each index in `drawn` by that item of `pool`, and move the last remaining item to that index."""
    remaining_count = len(pool)
    for count in range(len(drawn)):
        remaining_count -= 1
        index = drawn[count]
        drawn[count], pool[index] = pool[index], pool[remaining_count]


@kernel
def apply_normal_quantile(values: Floats) -> None:
    """Replace probabilities by their normal quantiles."""
    for i in range(len(values)):
        p = values[i]
        if abs(p - 0.5) <= 0.425:
            polynomials, x, multiplier = _CENTRAL, 0.180625 - (p - 0.5) * (p - 0.5), p - 0.5
        else:
            x, multiplier = math.sqrt(-math.log(min(p, 1 - p))), math.copysign(1.0, p - 0.5)
            polynomials, x = (_FAR_TAIL, x - 5) if x > 5 else (_TAIL, x - 1.6)
        numerator = denominator = 0.0
        for coefficient in polynomials[0]:
            numerator = numerator * x + coefficient
        for coefficient in polynomials[1]:
            denominator = denominator * x + coefficient
        values[i] = multiplier * numerator / denominator


@kernel
def sort_descending(weights: Floats, labels: Ints) -> None:
    """Heapsort both by decreasing weight. It is not stable, and R's samples depend on how it orders ties."""
    size = len(weights)
    heapify_index = size // 2
    while size > 1:
        if heapify_index:
            heapify_index -= 1
            weight, label = weights[heapify_index], labels[heapify_index]
        else:
            size -= 1
            weight, label = weights[size], labels[size]
            weights[size], labels[size] = weights[0], labels[0]
        parent = heapify_index
        while 2 * parent + 1 < size:
            child = 2 * parent + 1
            if child + 1 < size:
                child += weights[child] > weights[child + 1]
            if weight <= weights[child]:
                break
            weights[parent], labels[parent] = weights[child], labels[child]
            parent = child
        weights[parent], labels[parent] = weight, label


@kernel
def search_cumulative(uniforms: Floats, cumulative: Floats, guide_table: Ints, drawn: Ints) -> None:
    """For each uniform, the first index at which `cumulative`, whose last value is 1, reaches it.

    `guide_table` has the index at which to start for each equal interval of (0, 1); its length is a power of two.
    """
    for count in range(len(drawn)):
        index = guide_table[int(uniforms[count] * len(guide_table))]
        while cumulative[index] < uniforms[count]:
            index += 1
        drawn[count] = index


@kernel
def draw_weighted(
    uniforms: Floats, weights: Floats, labels: Ints, drawn: Ints, first: int, end: int, total: float
) -> float:
    """Draw labels `first` to `end` in proportion to weights that sum to `total`, and return the weight left.

    A drawn item keeps its index, with the weight 0 and the label -1.
    """
    last = len(weights) - 1
    for count in range(first, end):
        while labels[last] < 0:
            last -= 1
        target = total * uniforms[count]
        index, cumulative_weight = 0, weights[0]
        while index < last and (target > cumulative_weight or labels[index] < 0):
            index += 1
            cumulative_weight += weights[index]
        drawn[count] = labels[index]
        total -= weights[index]
        weights[index], labels[index] = 0.0, -1
    return total


@kernel
def build_alias_table(scaled_probabilities: Floats, order: Ints, aliases: Ints, small_count: int) -> None:
    """Walker's alias table: pair each scaled probability below 1 with a larger one. `order` lists those first."""
    large_index = small_count
    for index in range(len(scaled_probabilities) - 1):
        if large_index >= len(scaled_probabilities) or small_count == 0:
            break
        small, large = order[index], order[large_index]
        aliases[small] = large
        scaled_probabilities[large] += scaled_probabilities[small] - 1
        if scaled_probabilities[large] < 1:
            large_index += 1
