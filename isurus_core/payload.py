"""The science payload's samples, and their streams in `Log.payload`. Conventions are those of `samples`."""

from isurus_core.streams.altitude import Altitude as Altitude
from isurus_core.streams.altitude import AltitudeSample as AltitudeSample
from isurus_core.streams.ctd import Ctd as Ctd
from isurus_core.streams.ctd import CtdSample as CtdSample
from isurus_core.streams.echogram import Echogram as Echogram
from isurus_core.streams.echogram import EchogramSample as EchogramSample
from isurus_core.streams.headroom import Headroom as Headroom
from isurus_core.streams.headroom import HeadroomSample as HeadroomSample
from isurus_core.streams.plankton import SIZE_CENTRES_M as SIZE_CENTRES_M
from isurus_core.streams.plankton import SIZE_EDGES_M as SIZE_EDGES_M
from isurus_core.streams.plankton import Plankton as Plankton
from isurus_core.streams.plankton import PlanktonSample as PlanktonSample

PayloadSample = CtdSample | AltitudeSample | HeadroomSample | EchogramSample | PlanktonSample
