"""The orders of the IHO's standard for hydrographic surveys: S-44, edition 6, table 1. All is at 95 %."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from isurus_core.arrays import Floats, Strings

ENOUGH = 0.95  # the share of the soundings that must meet an order
BEAM_DEG = 8.0  # that of the standard's own example of a single beam
LIMITS = (
    "That is the order of the soundings' uncertainty, and not of the survey. Order 1a, Special Order and Exclusive "
    "Order also need a search of the whole seabed for features of 2, 1 and 0.5 m, which a single beam cannot make: "
    "a rock between two lines is not on this map. Orders 1b and 2 need no search, but 5 % of the seabed sounded, on "
    "lines no farther apart than three times the depth or 25 m, whichever is more."
)


@dataclass(frozen=True)
class Order:
    key: str
    name: str
    place_m: float
    place_share: float  # of the depth
    a_m: float
    b: float

    def thu_m(self, depth_m: ArrayLike) -> Floats:
        return np.asarray(self.place_m + self.place_share * np.abs(depth_m))

    def tvu_m(self, depth_m: ArrayLike) -> Floats:
        return np.asarray(np.hypot(self.a_m, self.b * np.asarray(depth_m)))


ORDER_1 = Order("1", "Orders 1a and 1b", 5.0, 0.05, 0.5, 0.013)
ORDERS = (
    Order("exclusive", "Exclusive Order", 1.0, 0.0, 0.15, 0.0075),
    Order("special", "Special Order", 2.0, 0.0, 0.25, 0.0075),
    ORDER_1,
    Order("2", "Order 2", 20.0, 0.1, 1.0, 0.023),
)


@dataclass(frozen=True)
class Met:
    """The shares of the soundings that meet an order."""

    order: Order
    horizontal: float
    vertical: float
    both: float


def shares_met(depth_m: Floats, thu_m: Floats, tvu_m: Floats) -> list[Met]:
    both = [(thu_m <= order.thu_m(depth_m), tvu_m <= order.tvu_m(depth_m)) for order in ORDERS]
    return [
        Met(order, float(placed.mean()), float(sounded.mean()), float((placed & sounded).mean()))
        for order, (placed, sounded) in zip(ORDERS, both, strict=True)
    ]


def order_of_each(depth_m: Floats, thu_m: Floats, tvu_m: Floats) -> Strings:
    met = [(thu_m <= order.thu_m(depth_m)) & (tvu_m <= order.tvu_m(depth_m)) for order in ORDERS]
    return np.select(met, [order.key for order in ORDERS], "none")
