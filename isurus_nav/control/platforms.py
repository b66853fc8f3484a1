"""What differs between the platforms that the autopilot flies."""

from typing import NamedTuple

from isurus_nav.control.gliding import GliderHelm, GliderObedience
from isurus_nav.control.helm import Helm, TorpedoHelm
from isurus_nav.control.hovering import HoverHelm, HoverObedience
from isurus_nav.control.obedience import Obedience


class Platform(NamedTuple):
    helm: type[Helm]
    obedience: type[Obedience]
    rises_within_s: float = 90.0  # once it rests
    draws_evenly_over_s: float = 60.0  # from its battery


PLATFORMS = {
    "torpedo": Platform(TorpedoHelm, Obedience),
    "hovering": Platform(HoverHelm, HoverObedience),
    "glider": Platform(GliderHelm, GliderObedience, rises_within_s=240.0, draws_evenly_over_s=3600.0),
}
